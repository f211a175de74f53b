/* Where a DSO's symbols come from, and how reading them has gone so far. */
#ifndef STALLTOP_SYMBOLS_DSO_SOURCE_H
#define STALLTOP_SYMBOLS_DSO_SOURCE_H

#include "perfmap.h"
#include "stalltop/proc/mem_available.h"
#include "stalltop/symbols/symbolizer.h"
#include "subprocess.h"

/* The last attempt to read names or lines. Zeroed, it records no failure. */
struct symbol_load {
	enum subprocess_status status;
	uint64_t next_ns; /* The earliest time for another. */
	/* What it was allowed to use. `limit` is NULL unless memory was short. */
	struct mem_available memory;
};

struct dso_source {
	bool located; /* dso_locate() has nothing left to do. */
	/* Both have O_PATH. Closing any other kind can wait for a FUSE server, even at exit. */
	int fd, root;
	struct perfmap perfmap;
	struct symbol_load loads[SYMBOL_PARTS];
};

/* Opens the DSO's file for reading, after a search if it has not been located. That can hang, so
 * this is for a subprocess. Returns a descriptor or -1. */
int dso_open(struct dso *dso);

#endif
