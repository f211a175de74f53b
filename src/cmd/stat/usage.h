/* The kernel's own accounting of a program, which needs no counter. */
#ifndef STALLTOP_CMD_STAT_USAGE_H
#define STALLTOP_CMD_STAT_USAGE_H

#include <stdbool.h>
#include <sys/types.h>

/* Running totals. */
struct usage {
	double cpu_seconds, sys_seconds;
	double faults, switches;
};

/* The totals of the children that this process has reaped. */
struct usage usage_of_children(void);

/* The totals of a process, its descendants and those that they have reaped. Times are in whole
 * ticks, and switches are left at 0. Fails if the process has gone. */
bool usage_with_descendants(struct usage *usage, pid_t pid);

#endif
