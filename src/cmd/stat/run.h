/* Counts one program over one span of time, with its threads and descendants. */
#ifndef STALLTOP_CMD_STAT_RUN_H
#define STALLTOP_CMD_STAT_RUN_H

#include "stalltop/report/run_input.h"

/* How often to call stat_run_tick(). A turn lasts for three of the kernel's own rotations. */
#define STAT_RUN_TICK_MS 12

struct stat_run_options {
	const struct model *model; /* Both must outlive the stopwatch. */
	const struct plan *plan;
	bool estimate; /* Whether to estimate memory waits where there is no PMU. */
	pid_t pid;
	bool launched; /* It is a child that waits to exec, and the only one. */
};

/* What a run leaves. Starts zeroed, and may take several runs. */
struct stat_results {
	struct counted_run *runs;
	size_t run_count;
	const char **notes;
	size_t note_count;
	struct arena arena;
};

struct stat_run;

/* The span begins on return. Fails if the program cannot be counted at all. */
struct stat_run *stat_run_start(const struct stat_run_options *options, struct error *err);
void stat_run_tick(struct stat_run *watch);

/* Ends the span. A child must not have been reaped yet. */
void stat_run_stop(struct stat_run *watch);

/* Adds the run to `laps`. A child must have been reaped by now. */
void stat_run_record(struct stat_run *watch, struct stat_results *results);
void stat_run_free(struct stat_run *watch); /* Accepts NULL. */

/* Adds a sentence, unless it is there already. */
void stat_results_note(struct stat_results *results, const char *format, ...) PRINTF_LIKE(2, 3);
void stat_results_release(struct stat_results *results);

#endif
