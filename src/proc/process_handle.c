#include "stalltop/proc/process_handle.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stalltop/base/kernel.h"
#include "stalltop/proc/task_stat.h"

/* False if the task is gone, or is all that is left of a process that has exited. */
static bool read_start(pid_t pid, pid_t tid, uint64_t *start_ticks)
{
	struct task_stat stat;

	if (!task_stat_read(&stat, pid, tid))
		return false;
	*start_ticks = (uint64_t)stat.field[STAT_START_TICKS];
	return (stat.state != 'Z' && stat.state != 'X') || stat.field[STAT_THREADS] > 1;
}

static bool started_at(pid_t pid, pid_t tid, uint64_t start_ticks)
{
	uint64_t actual;

	return read_start(pid, tid, &actual) && actual == start_ticks;
}

/* pidfd_open() came in Linux 5.3, but from 5.1 a process's directory serves as well. */
static int open_handle(pid_t pid)
{
	const int fd = (int)syscall(SYS_pidfd_open, pid, 0);
	char path[32];

	if (fd >= 0)
		return fd;
	snprintf(path, sizeof(path), "/proc/%d", (int)pid);
	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int recipient_open(struct recipient *recipient, pid_t pid, pid_t tid, uint64_t start_ticks)
{
	*recipient = (struct recipient){ .pid = pid, .fd = open_handle(pid) };

	/* In this order: if the task is still there afterwards, the handle is its process's. */
	if (read_start(pid, pid, &recipient->start_ticks) &&
	    (recipient->start_ticks == start_ticks || (tid && started_at(pid, tid, start_ticks))))
		return 0;
	recipient_close(recipient);
	return -ESRCH;
}

void recipient_close(struct recipient *recipient)
{
	if (recipient->fd >= 0)
		close(recipient->fd);
	recipient->fd = -1;
}

bool recipient_has_exited(const struct recipient *recipient)
{
	return !started_at(recipient->pid, recipient->pid, recipient->start_ticks);
}

int recipient_signal(const struct recipient *recipient, int number)
{
	/* The kernel would report success for a zombie. */
	if (recipient_has_exited(recipient))
		return -ESRCH;
	if (recipient->fd >= 0) {
		if (syscall(SYS_pidfd_send_signal, recipient->fd, number, NULL, 0) == 0)
			return 0;
		/* Older sandboxes answer EPERM to calls that they do not know. */
		if (errno != ENOSYS && errno != EPERM)
			return -errno;
		if (recipient_has_exited(recipient))
			return -ESRCH;
	}
	return kill(recipient->pid, number) == 0 ? 0 : -errno;
}
