/* Sends signals through a pidfd, or checks the start time where there is none. */
#include "stalltop/proc/task.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stalltop/base/kernel.h"

/* Returns false if the task has been reaped, or is the zombie of a process that has exited. */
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

	return fd >= 0 ? fd : task_open(pid, O_RDONLY | O_DIRECTORY, ".");
}

int process_handle_open(struct process_handle *handle, pid_t pid, pid_t tid, uint64_t start_ticks)
{
	*handle = (struct process_handle){ .pid = pid, .fd = open_handle(pid) };

	/* The check follows the open: if the task is still there, the handle is to its process. */
	if (read_start(pid, pid, &handle->start_ticks) &&
	    (handle->start_ticks == start_ticks || (tid && started_at(pid, tid, start_ticks))))
		return 0;
	process_handle_close(handle);
	return -ESRCH;
}

void process_handle_close(struct process_handle *handle)
{
	if (handle->fd >= 0)
		close(handle->fd);
	handle->fd = -1;
}

bool process_handle_has_exited(const struct process_handle *handle)
{
	return !started_at(handle->pid, handle->pid, handle->start_ticks);
}

int process_handle_signal(const struct process_handle *handle, int number)
{
	/* The kernel would report success for a zombie. */
	if (process_handle_has_exited(handle))
		return -ESRCH;
	if (handle->fd >= 0) {
		if (syscall(SYS_pidfd_send_signal, handle->fd, number, NULL, 0) == 0)
			return 0;
		/* Older sandboxes answer EPERM to calls that they do not know. */
		if (errno != ENOSYS && errno != EPERM)
			return -errno;
		if (process_handle_has_exited(handle))
			return -ESRCH;
	}
	return kill(handle->pid, number) == 0 ? 0 : -errno;
}
