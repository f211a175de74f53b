/* Adds up, over the programs, the CPU time that is wasted, judged and unjudged. All amounts are in
 * per cent of one CPU. */
#ifndef STALLTOP_ANALYSIS_TALLY_H
#define STALLTOP_ANALYSIS_TALLY_H

#include "stalltop/analysis/analysis.h"

/* Why time has no verdict: an absent quality, or one of these. */
enum {
	UNJUDGED_UNDECIDED = QUALITY_UNSUPPORTED + 1,
	UNJUDGED_IN_NO_ROW,
	UNJUDGED_REASONS
};

/* What one program, or one CPU, contributes. */
struct contribution {
	const struct frame_row *row; /* NULL if there is none. */
	double flagged_pct;	     /* The CPU time under a flagged verdict. */
	struct value wasted_pct;     /* Absent if a user's verdict does not say what it costs. */
	/* The row that has the verdict: `row`, or else the flagged process that wastes most. */
	const struct frame_row *accused;
	unsigned flagged_processes;
	double unjudged_pct;
	unsigned unjudged_reason; /* That of its busiest process without a verdict. */
};

/* It leaves out stalltop itself, which is never the reason for which it was started. */
struct tally {
	double busy_pct, judged_pct, flagged_pct;
	struct value wasted_pct; /* Absent if nothing was judged. */
	unsigned flagged_rows;
	double unjudged_pct[UNJUDGED_REASONS];
	struct contribution most_wasteful, most_unjudged;
};

/* `rows` are the frame's programs or its CPUs. Allocates in the frame's group arena. */
struct tally tally_of(struct frame *frame, struct frame_rows rows);

/* Returns "postgres (64 processes)" or "cc1 (4021)" for a program or a task, and else its name. */
const char *row_in_words(struct arena *arena, const struct frame_row *row);

/* Adds to the summary's sentence what gets less CPU time than it asks for, if that matters. */
void frame_add_limits_to_headline(struct frame *frame, bool filtered);

/* Writes the summary's sentence, culprit and totals, once it has the machine's figures. */
void frame_write_headline(struct frame *frame, const struct task_filter *filter);

#endif
