/* The kernel's own accounts of a program, which need no counter. */
#ifndef STALLTOP_CMD_STAT_USAGE_H
#define STALLTOP_CMD_STAT_USAGE_H

#include <stdbool.h>
#include <sys/types.h>

/* Running totals. */
struct usage {
	double cpu_seconds, sys_seconds;
	double faults, switches;
};

/* Of this process's children that have been reaped. */
struct usage usage_of_children(void);

/* Of a process, its descendants and those that they have reaped. To the nearest tick, and without
 * switches. Fails if the process has gone. */
bool usage_with_descendants(struct usage *usage, pid_t pid);

/* The times of a process's first thread alone. */
bool usage_of_thread(pid_t pid, double *cpu_seconds, double *runq_seconds);

#endif
