/* Makes the tasks of a snapshot from the process table and the counters. */
#ifndef STALLTOP_COLLECT_SNAPSHOT_BUILDER_H
#define STALLTOP_COLLECT_SNAPSHOT_BUILDER_H

#include "counter_placement.h"

struct snapshot_builder {
	struct snapshot *snapshot; /* Its interval has to be set. */
	const struct refresh *refresh;
	const struct counter_placement *placement;
	/* Results: how many of the selected tasks that ran went uncounted, by reason. */
	unsigned denied, without_descriptors, not_scheduled;
	double instrumented_switches; /* Those of the tasks that had counters. */
};

/* Reads the threads and the counters of the processes, and adds those that are to be listed. Closes
 * counters that have stopped working, so that they are attached again. */
void snapshot_builder_add_tasks(struct snapshot_builder *builder);

#endif
