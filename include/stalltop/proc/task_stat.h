/* The stat file of a process or a thread, and how threads and processes belong together. */
#ifndef STALLTOP_PROC_TASK_STAT_H
#define STALLTOP_PROC_TASK_STAT_H

#include <stdbool.h>
#include <sys/types.h>

/* As proc_pid_stat(5) numbers them. */
enum task_stat_field {
	STAT_STATE = 3,
	STAT_MINOR_FAULTS = 10,
	STAT_REAPED_MINOR_FAULTS,
	STAT_MAJOR_FAULTS,
	STAT_REAPED_MAJOR_FAULTS,
	STAT_USER_TICKS,
	STAT_SYS_TICKS,
	STAT_REAPED_USER_TICKS,
	STAT_REAPED_SYS_TICKS,
	STAT_NICE = 19,
	STAT_THREADS,
	STAT_START_TICKS = 22,
	STAT_RESIDENT_PAGES = 24,
	STAT_LAST_CPU = 39,
};

struct task_stat {
	char name[128]; /* Not cleaned. */
	char state;
	long long field[STAT_LAST_CPU + 1]; /* Only those after the state are set. */
};

/* Reads the whole process if `tid` is 0. Returns false if the task has gone. */
bool task_stat_read(struct task_stat *stat, pid_t pid, pid_t tid);

/* A process's memory can be read only through a living thread. Returns `pid` itself, unless that
 * thread has exited and another has not. */
pid_t task_live_thread(pid_t pid);

/* Returns the PID of a thread's process, or `tid` itself if /proc does not tell. */
pid_t task_process_of(pid_t tid);

#endif
