/* A process and its living descendants, as /proc lists them. */
#ifndef STALLTOP_PROC_DESCENDANTS_H
#define STALLTOP_PROC_DESCENDANTS_H

#include <stddef.h>
#include <sys/types.h>

struct ids {
	pid_t *list;
	size_t count;
};

/* The calling process is never listed as a descendant. */
struct descendants {
	struct ids threads; /* Of all the processes. The first `own_threads` are its own. */
	size_t own_threads;
	struct ids processes; /* Without the process itself. */
};

struct descendants descendants_list(pid_t pid);
void descendants_release(struct descendants *tree);

#endif
