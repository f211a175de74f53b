#include "stalltop/cli/follow.h"

#include <errno.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/kernel.h"
#include "stalltop/cli/relay.h"
#include "stalltop/proc/file.h"

#define DEFAULT_SECONDS 5

int follow_check_usage(const char *name, const struct settings *settings, struct error *err)
{
	if (!settings->program && settings->filter.pid_count == 0)
		return error_set(err, -EINVAL, "%s needs -p PID, or a command after --", name);
	if (settings->program && settings->duration_s > 0)
		return error_set(err, -EINVAL,
				 "-d goes with -p: a command is followed until it ends");
	if (settings->filter.pid_count > 1)
		return error_set(err, -EINVAL, "%s takes one PID", name);
	if (!settings->program && settings->repeats > 0)
		return error_set(err, -EINVAL, "-r goes with a command after --, not with -p");
	return 0;
}

int follow_prepare(struct error *err)
{
	/* Counters take several for each thread, and samplers one for each thread on each CPU. */
	file_raise_limit(SIZE_MAX);
	return relay_open(err);
}

bool follow_command(struct child *child, const struct follower *follower)
{
	struct pollfd fds[] = { { .fd = child_fd(child), .events = POLLIN },
				{ .fd = follower->signals, .events = POLLIN } };
	bool interrupted = false, exited = false;

	while (!exited) {
		poll(fds, ARRAY_LENGTH(fds), follower->tick_ms);
		exited = child_has_exited(child);
		interrupted |= relay_forward(follower->signals, child);
		if (!exited)
			follower->tick(follower->context);
	}
	return interrupted;
}

void follow_process(const struct settings *settings, const struct follower *follower)
{
	const pid_t pid = settings->filter.pids[0];
	const double seconds = settings->duration_s > 0 ? settings->duration_s : DEFAULT_SECONDS;
	const uint64_t deadline_ns = clock_now_ns() + (uint64_t)(seconds * (double)NS_PER_S);
	/* Without a pidfd, the end shows only once the process has been reaped. */
	struct pollfd fds[] = { { .fd = (int)syscall(SYS_pidfd_open, pid, 0), .events = POLLIN },
				{ .fd = follower->signals, .events = POLLIN } };

	while (clock_now_ns() < deadline_ns) {
		poll(fds, ARRAY_LENGTH(fds), follower->tick_ms);
		if (fds[0].revents || relay_take(follower->signals) || getpgid(pid) < 0)
			break;
		follower->tick(follower->context);
	}
	if (fds[0].fd >= 0)
		close(fds[0].fd);
}
