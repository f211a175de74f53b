/* Counts one program over one span of time, with its threads and descendants. */
#ifndef STALLTOP_CMD_STAT_RUN_H
#define STALLTOP_CMD_STAT_RUN_H

#include "stalltop/report/run_input.h"

/* How often to call stopwatch_tick(). A turn lasts for three of the kernel's own rotations. */
#define STOPWATCH_TICK_MS 12

struct stopwatch_options {
	const struct model *model; /* Both must outlive the stopwatch. */
	const struct plan *plan;
	bool estimate; /* Whether to estimate memory waits where there is no PMU. */
	pid_t pid;
	bool launched; /* It is a child that waits to exec, and the only one. */
};

/* What a run leaves. Starts zeroed, and may take several runs. */
struct laps {
	struct page_run *runs;
	size_t run_count;
	const char **notes;
	size_t note_count;
	struct arena arena;
};

struct stopwatch;

/* The span begins on return. Fails if the program cannot be counted at all. */
struct stopwatch *stopwatch_start(const struct stopwatch_options *options, struct error *err);
void stopwatch_tick(struct stopwatch *watch);

/* Ends the span. A child must not have been reaped yet. */
void stopwatch_stop(struct stopwatch *watch);

/* Adds the run to `laps`. A child must have been reaped by now. */
void stopwatch_record(struct stopwatch *watch, struct laps *laps);
void stopwatch_free(struct stopwatch *watch); /* Accepts NULL. */

/* Adds a sentence, unless it is there already. */
void laps_note(struct laps *laps, const char *format, ...) PRINTF_LIKE(2, 3);
void laps_release(struct laps *laps);

#endif
