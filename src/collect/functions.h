/* The live profile of the task that is inspected. While there is none, no symbols are loaded. */
#ifndef STALLTOP_COLLECT_FUNCTIONS_H
#define STALLTOP_COLLECT_FUNCTIONS_H

#include "estimates.h"
#include "stalltop/collect/collect.h"

struct functions {
	struct profiler_options options;
	struct estimates *estimates;
	struct task_id task;
	struct profiler *profiler;
	enum quality refusal; /* QUALITY_MEASURED unless sampling was refused. */
	size_t left_out;      /* Threads that ran, but were not among the busiest. */
};

/* The profile shares its samples and its budget with `estimates`, which must outlive it. */
void functions_init(struct functions *functions, struct estimates *estimates,
		    const struct collect_options *options);
void functions_free(struct functions *functions);

/* Call it every PROFILER_DRAIN_MS while a task is inspected. It starts on a new one at once. */
void functions_tick(struct functions *functions, const struct process_table *table,
		    const struct demand *demand, const struct plan *plan);

/* Puts the profile into the snapshot, and moves to the threads that are busiest now. */
void functions_add(struct functions *functions, struct snapshot *snapshot,
		   const struct process_table *table, const struct demand *demand);

#endif
