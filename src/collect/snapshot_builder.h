/* From the process table and the counters to the tasks of a snapshot. */
#ifndef STALLTOP_COLLECT_SNAPSHOT_BUILDER_H
#define STALLTOP_COLLECT_SNAPSHOT_BUILDER_H

#include "drilldown.h"

struct report {
	struct snapshot *snapshot;
	const struct process_table *table;
	const struct demand *demand;
	const struct group_spec *spec;
	const struct drilldowns *drilldowns;
	struct bpf_counts *bpf_counts; /* NULL under the task engine. */
	const struct group_spec
		*software_spec; /* What tasks have beside the BPF counts, or NULL. */
	/* Results: how many of the wanted tasks that ran went uncounted, by reason. */
	unsigned denied, without_descriptors, not_scheduled;
	double instrumented_switches; /* Those of the tasks that had counters. */
};

/* Reads the counters. Closes those that have stopped working, so that they are attached anew. */
void report_tasks(struct report *report);

#endif
