/* Where a DSO's symbols come from, and how reading them has gone so far. */
#ifndef STALLTOP_SYMBOLS_DSO_SOURCE_H
#define STALLTOP_SYMBOLS_DSO_SOURCE_H

#include "stalltop/proc/system.h"
#include "stalltop/symbols/symbolizer.h"
#include "subprocess.h"

/* The last attempt to read names or lines. The zeroed struct records no failure. */
struct symbol_load {
	enum subprocess_status status;
	uint64_t next_ns; /* The earliest time for another. */
	/* The memory that it was allowed. `limit` is NULL unless memory was short. */
	struct mem_available memory;
};

/* The descriptors are -1 or have O_PATH. Closing any other kind can wait for a FUSE server, even at
 * exit. JIT code has its names in /tmp/perf-PID.map. */
struct dso_source {
	int fd; /* The file. For JIT code it is the map as first seen, in case that is deleted. */
	int root;
	int tmp;   /* The /tmp of JIT code, if it was cached. It outlasts the process. */
	pid_t pid; /* Of JIT code, in its own PID namespace. */
	uid_t uid;
	struct symbol_load loads[SYMBOL_PARTS];
};

/* Opens the file with the DSO's names, after a search if need be. Returns a descriptor, or -1 if
 * there is none that can be trusted. It can hang, so call it only in a subprocess. */
int dso_open(struct dso *dso);

#endif
