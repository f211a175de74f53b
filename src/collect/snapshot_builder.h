/* Makes the tasks of a snapshot from the process table and the counters. */
#ifndef STALLTOP_COLLECT_SNAPSHOT_BUILDER_H
#define STALLTOP_COLLECT_SNAPSHOT_BUILDER_H

#include "drilldown.h"

struct snapshot_builder {
	struct snapshot *snapshot; /* Its interval has to be set. */
	struct process_table *table;
	const struct demand *demand;
	uint64_t now_ns; /* When the table was scanned. */
	const struct group_spec *spec;
	const struct drilldowns *drilldowns;
	struct bpf_counts *bpf_counts; /* NULL under the task engine. */
	/* The groups that tasks have of their own under BPF, or NULL. */
	const struct group_spec *software_spec;
	/* Results: how many of the selected tasks that ran went uncounted, by reason. */
	unsigned denied, without_descriptors, not_scheduled;
	double instrumented_switches; /* Those of the tasks that had counters. */
};

/* Reads the threads and the counters of the processes, and adds those that are to be listed. Closes
 * counters that have stopped working, so that they are attached again. */
void snapshot_builder_add_tasks(struct snapshot_builder *builder);

#endif
