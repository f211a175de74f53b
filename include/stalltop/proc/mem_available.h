/* How much more memory this process can touch without being refused, swapped out or killed. */
#ifndef STALLTOP_PROC_MEM_AVAILABLE_H
#define STALLTOP_PROC_MEM_AVAILABLE_H

#include <stdint.h>

struct mem_available {
	uint64_t bytes;
	const char *limit; /* What sets it, for use in a sentence: "free memory". Static. */
};

/* Returns the least that the machine, the process's cgroups and its resource limits have left. */
struct mem_available mem_available_find(void);

/* The same, but active page cache counts as available too, since it can fill a cgroup. */
struct mem_available mem_available_find_evicting(void);

#endif
