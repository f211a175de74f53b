/* Signals for one process, which never reach another that has taken over its PID. */
#ifndef STALLTOP_PROC_PROCESS_HANDLE_H
#define STALLTOP_PROC_PROCESS_HANDLE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct process_handle {
	pid_t pid;
	uint64_t start_ticks;
	int fd; /* A pidfd, or /proc/PID, or else negative. */
};

/* `start_ticks` is the start time in /proc of the process, or of its thread `tid` unless that is 0.
 * Returns 0, or -ESRCH if that task has gone. */
int process_handle_open(struct process_handle *handle, pid_t pid, pid_t tid, uint64_t start_ticks);
void process_handle_close(struct process_handle *handle);

bool process_handle_has_exited(const struct process_handle *handle); /* Reaped or not. */

/* Returns 0 or -errno. Where pidfd_send_signal() is missing (before Linux 5.1) or forbidden, a
 * moment is left between checking the start time and kill(). */
int process_handle_signal(const struct process_handle *handle, int number);

#endif
