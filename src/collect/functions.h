/* The functions of the task being inspected. Nothing is sampled or loaded while there is none. */
#ifndef STALLTOP_COLLECT_FUNCTIONS_H
#define STALLTOP_COLLECT_FUNCTIONS_H

#include "stalltop/collect/collect.h"
#include "stalltop/collect/process_table.h"
#include "stalltop/profile/profiler.h"

struct functions {
	struct profiler_options options;
	struct task_id task;
	struct profiler *profiler;
	enum quality refusal; /* QUALITY_MEASURED unless sampling was refused. */
	size_t left_out;      /* Threads that ran, but were not among the busiest. */
};

void functions_init(struct functions *functions, const struct collect_options *options);
void functions_free(struct functions *functions);

/* Every PROFILER_DRAIN_MS while a task is inspected. Starts on a new one at once. */
void functions_tick(struct functions *functions, const struct process_table *table,
		    const struct demand *demand, const struct plan *plan);

/* Puts the profile into the snapshot, and moves to the threads that are busiest now. */
void functions_add(struct functions *functions, struct snapshot *snapshot,
		   const struct process_table *table, const struct demand *demand);

#endif
