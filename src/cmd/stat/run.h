/* Counts one program over one span of time, with its threads and descendants. */
#ifndef STALLTOP_CMD_STAT_RUN_H
#define STALLTOP_CMD_STAT_RUN_H

#include "stalltop/report/run_input.h"

/* How often to call stat_run_tick(). It enables the next multiplexed group, which then lasts for
 * three of the kernel's own rotations. */
#define STAT_RUN_TICK_MS 12

struct stat_run_options {
	const struct metrics *metrics; /* Both must outlive the run. */
	const struct plan *plan;
	bool estimate; /* Whether to estimate memory waits where there is no PMU. */
	pid_t pid;
	bool launched; /* It is a child that waits to exec, and the only one. */
};

/* The results of one run or several. Starts zeroed. The owner frees `runs` and `arena`. */
struct stat_results {
	struct counted_run *runs;
	size_t run_count;
	struct notes notes;
	struct arena arena;
};

struct stat_run;

/* The span begins on return. Fails if the program cannot be counted at all. */
struct stat_run *stat_run_start(const struct stat_run_options *options, struct error *err);
void stat_run_tick(struct stat_run *run);

/* Ends the span. A child must not have been reaped yet. */
void stat_run_stop(struct stat_run *run);

/* Adds the run to `results`. A child must have been reaped by now. */
void stat_run_record(struct stat_run *run, struct stat_results *results);
void stat_run_free(struct stat_run *run); /* Accepts NULL. */

#endif
