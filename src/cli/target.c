/* The options that name what to measure, and the wait for its end. */
#include "stalltop/cli/target.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/kernel.h"
#include "stalltop/base/open_file.h"
#include "stalltop/base/text.h"
#include "stalltop/cli/signal_queue.h"
#include "stalltop/cli/table_options.h"

#define FUNCTIONS_IN_TEXT 20

/* The totals in /proc vanish with their process, so they are read often. With many processes, each
 * kind of read is put off so that it takes at most 1% of a CPU. */
#define MIN_READ_PERIOD_NS (50 * NS_PER_MS)
#define READ_PERIOD_PER_COST 100

const struct option_spec target_options[] = {
	{ "pid", 'p', "LIST",
	  "measure these PIDs, with commas, and their descendants; or names that contain this text",
	  OPTION_FIELD(struct target_options, filter, table_options_parse_tasks),
	  .completion = COMPLETE_PIDS, .is_list = true, .suits = invocation_has_no_program },
	{ "cgroup", 0, "PATH", "measure this cgroup, and those below it",
	  OPTION_FIELD(struct target_options, filter, table_options_parse_cgroup),
	  .completion = COMPLETE_CGROUPS, .suits = invocation_has_no_program },
	{ "duration", 'd', "SECONDS", "measure them for so long, 5 by default",
	  OPTION_FIELD(struct target_options, duration_s, option_parse_number), .preset = "5",
	  .min = 0.1, .max = 86400, .suits = invocation_has_no_program },
	{ 0 }
};

int target_check(const struct invocation *call, struct error *err)
{
	const bool by_pid = invocation_find(call, "pid"),
		   by_cgroup = invocation_find(call, "cgroup");

	if (!call->program && !by_pid && !by_cgroup)
		return error_set(err, -EINVAL,
				 "%s needs -p with PIDs or a name, --cgroup, or a command after --",
				 call->command->name);
	if (call->program && (by_pid || by_cgroup))
		return error_set(err, -EINVAL, "give %s or a command after --, not both",
				 by_pid ? "-p" : "--cgroup");
	if (call->program && invocation_find(call, "duration"))
		return error_set(
			err, -EINVAL,
			"-d goes with -p or --cgroup: a command is followed until it ends");
	return 0;
}

const char *target_command_line(const struct invocation *call, struct arena *arena)
{
	char *raw;
	size_t length;
	FILE *out = xopen_memstream(&raw, &length);

	for (size_t i = 0; call->program[i]; i++)
		fprintf(out, "%s%s", i > 0 ? " " : "", call->program[i]);
	fclose(out);

	const char *line = text_clean_in(arena, raw, COMMAND_MAX_BYTES);

	free(raw);
	return line;
}

int target_prepare(struct error *err)
{
	/* Counters take several for each thread, and samplers one for each thread on each CPU. */
	file_raise_limit(SIZE_MAX);
	return signal_queue_open(err);
}

struct ids target_list_threads(pid_t child, struct members *members)
{
	struct ids threads = { 0 };

	if (child == 0)
		return members_list_threads(members);
	*ARRAY_PUSH(threads.list, threads.count) = child;
	return threads;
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

static void update_members(struct selection *selection)
{
	members_update(&selection->members);
}

static void read_if_due(uint64_t *due_ns, void (*read_proc)(struct selection *),
			struct selection *selection)
{
	if (clock_now_ns() < *due_ns)
		return;

	const uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	read_proc(selection);

	const uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;

	*due_ns = clock_now_ns() + MAX(MIN_READ_PERIOD_NS, READ_PERIOD_PER_COST * cost_ns);
}

/* Returns a measured process that was running at the last update, or 0. */
static pid_t find_running(const struct members *members)
{
	for (size_t i = 0; i < members->count; i++)
		if (member_is_running(&members->list[i], MEMBER_MEASURED))
			return members->list[i].pid;
	return 0;
}

/* The run goes on while any one process does, so only one at a time is watched for its end. */
void target_wait_for_processes(struct selection *selection, double seconds,
			       const struct target_wait *wait)
{
	const uint64_t deadline_ns = clock_now_ns() + (uint64_t)(seconds * (double)NS_PER_S);
	uint64_t update_ns = clock_now_ns() + MIN_READ_PERIOD_NS, search_ns = update_ns;
	bool over = false;

	for (pid_t pid; !over && (pid = find_running(&selection->members));) {
		/* Without a pidfd, a zombie shows only at the next update. */
		struct pollfd fds[] = {
			{ .fd = (int)syscall(SYS_pidfd_open, pid, 0), .events = POLLIN },
			{ .fd = wait->signals, .events = POLLIN },
		};

		while (!over && pid == find_running(&selection->members)) {
			poll(fds, ARRAY_LENGTH(fds), wait->tick_ms);
			over = signal_queue_take(wait->signals) || clock_now_ns() >= deadline_ns;
			wait->tick(wait->context);
			if (fds[0].revents || getpgid(pid) < 0) {
				update_members(selection);
				break;
			}
			read_if_due(&update_ns, update_members, selection);
			if (selection->filter.pid_count == 0)
				read_if_due(&search_ns, selection_find_latecomers, selection);
		}
		if (fds[0].fd >= 0)
			close(fds[0].fd);
	}
}

size_t target_function_limit(const struct invocation *call, unsigned long top)
{
	return top > 0 || call->format == OUTPUT_JSON ? top : FUNCTIONS_IN_TEXT;
}
