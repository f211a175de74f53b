/* The address space of a process. */
#ifndef STALLTOP_ESTIMATE_MAPPINGS_H
#define STALLTOP_ESTIMATE_MAPPINGS_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct mapping {
	uint64_t start, end;
	uint64_t offset, inode; /* Of the file, for code. Otherwise 0. */
};

/* Starts zeroed, apart from `pid`. */
struct mappings {
	pid_t pid;	      /* Or the ID of any of its threads. */
	struct mapping *list; /* The readable ones, in order. Adjacent data is one entry. */
	size_t count;
	uint64_t next_read_ns;
};

/* NULL if the address is not mapped. That may have the list read again, though seldom enough to be
 * cheap however long it is. The result lasts until the next call. */
const struct mapping *mappings_find(struct mappings *mappings, uint64_t address);

void mappings_release(struct mappings *mappings);

#endif
