/* The options that name one program, and the wait for its end. */
#include "stalltop/cli/target.h"

#include <errno.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/kernel.h"
#include "stalltop/base/open_file.h"
#include "stalltop/cli/signal_queue.h"
#include "stalltop/collect/collect.h"
#include "stalltop/view/query.h"

#define FUNCTIONS_IN_TEXT 20

/* The ID of a thread stands for its process. */
static int parse_pid(const struct option_spec *option, void *field, const char *value,
		     struct error *err)
{
	struct task_filter filter = { 0 };
	pid_t *pid = field;

	(void)option;
	if (filter_parse_pids(&filter, value, err) < 0)
		return err->code;
	collect_resolve_filter(&filter);
	if (filter.pid_count > 1 || (*pid != 0 && *pid != filter.processes[0]))
		return error_set(err, -EINVAL, "this command takes one PID");
	*pid = filter.processes[0];
	return 0;
}

const struct option_spec target_options[] = {
	{ "pid", 'p', "PID", "measure this process, and its descendants",
	  OPTION_FIELD(struct target_options, pid, parse_pid), .completion = COMPLETE_PIDS,
	  .suits = invocation_has_no_program },
	{ "duration", 'd', "SECONDS", "measure it for so long, 5 by default",
	  OPTION_FIELD(struct target_options, duration_s, option_parse_number), .preset = "5",
	  .min = 0.1, .max = 86400, .suits = invocation_has_no_program },
	{ 0 }
};

int target_check(const struct invocation *call, struct error *err)
{
	if (!call->program && !invocation_find(call, "pid"))
		return error_set(err, -EINVAL, "%s needs -p PID, or a command after --",
				 call->command->name);
	if (call->program && invocation_find(call, "pid"))
		return error_set(err, -EINVAL, "give PIDs with -p or a command after --, not both");
	if (call->program && invocation_find(call, "duration"))
		return error_set(err, -EINVAL,
				 "-d goes with -p: a command is followed until it ends");
	return 0;
}

int target_prepare(struct error *err)
{
	/* Counters take several for each thread, and samplers one for each thread on each CPU. */
	file_raise_limit(SIZE_MAX);
	return signal_queue_open(err);
}

bool target_wait_for_child(struct child *child, const struct target_wait *wait)
{
	struct pollfd fds[] = { { .fd = child_fd(child), .events = POLLIN },
				{ .fd = wait->signals, .events = POLLIN } };
	bool interrupted = false, exited = false;

	while (!exited) {
		poll(fds, ARRAY_LENGTH(fds), wait->tick_ms);
		exited = child_has_exited(child);
		interrupted |= signal_queue_forward(wait->signals, child);
		if (!exited)
			wait->tick(wait->context);
	}
	return interrupted;
}

void target_wait_for_process(const struct target_options *options, const struct target_wait *wait)
{
	const pid_t pid = options->pid;
	const uint64_t deadline_ns =
		clock_now_ns() + (uint64_t)(options->duration_s * (double)NS_PER_S);
	/* Without a pidfd, the end shows only once the process has been reaped. */
	struct pollfd fds[] = { { .fd = (int)syscall(SYS_pidfd_open, pid, 0), .events = POLLIN },
				{ .fd = wait->signals, .events = POLLIN } };

	while (clock_now_ns() < deadline_ns) {
		poll(fds, ARRAY_LENGTH(fds), wait->tick_ms);
		if (fds[0].revents || signal_queue_take(wait->signals) || getpgid(pid) < 0)
			break;
		wait->tick(wait->context);
	}
	if (fds[0].fd >= 0)
		close(fds[0].fd);
}

size_t target_function_limit(const struct invocation *call, unsigned long top)
{
	return top > 0 || call->format == OUTPUT_JSON ? top : FUNCTIONS_IN_TEXT;
}
