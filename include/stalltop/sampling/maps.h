/* Which code is where in one process. */
#ifndef STALLTOP_SAMPLING_MAPS_H
#define STALLTOP_SAMPLING_MAPS_H

#include "stalltop/symbols/dso.h"

struct region {
	uint64_t start, end, offset;
	struct dso *dso; /* NULL for generated code. */
	bool visited;
};

/* Starts zeroed, apart from the IDs. */
struct space {
	pid_t pid, parent;
	struct region *regions; /* In order, and apart. */
	size_t count;
	struct dso *generated;
	uint64_t read_ns; /* When /proc was last asked. */
};

struct location {
	struct dso *dso;
	uint64_t offset;
};

/* Whether space_map() would give some address of a file another meaning. */
bool space_is_displaced_by(const struct space *space, const struct code_mapping *mapping);
void space_map(struct space *space, struct dso_table *dsos, const struct code_mapping *mapping);
void space_inherit(struct space *space, const struct space *parent);
void space_clear(struct space *space);

/* Asks /proc about an address that it has not been told of. `tid` is a thread that was there. */
struct location space_locate(struct space *space, struct dso_table *dsos, pid_t tid,
			     uint64_t address);

#endif
