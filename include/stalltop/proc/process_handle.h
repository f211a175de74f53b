/* Signals for one process, which never reach another that has taken over its PID. */
#ifndef STALLTOP_PROC_PROCESS_HANDLE_H
#define STALLTOP_PROC_PROCESS_HANDLE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct recipient {
	pid_t pid;
	uint64_t start_ticks;
	int fd; /* A pidfd, or /proc/PID, or else -1. */
};

/* `start_ticks` is the start time in /proc of the process, or of its thread `tid` unless that is 0.
 * Returns 0, or -ESRCH if that task is no more. */
int recipient_open(struct recipient *recipient, pid_t pid, pid_t tid, uint64_t start_ticks);
void recipient_close(struct recipient *recipient);

bool recipient_has_exited(const struct recipient *recipient); /* Reaped or not. */

/* Returns 0 or -errno. Where pidfd_send_signal() is missing (before Linux 5.1) or forbidden, a
 * moment is left between checking the start time and kill(). */
int recipient_signal(const struct recipient *recipient, int number);

#endif
