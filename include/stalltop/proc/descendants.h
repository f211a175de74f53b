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
struct family {
	struct ids threads; /* Of them all, beginning with the process's own. */
	size_t own_threads;
	struct ids descendants;
};

struct family family_list(pid_t pid);
void family_release(struct family *family);

#endif
