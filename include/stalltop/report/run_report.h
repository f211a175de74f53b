/* The report of stat and explain: one program's figures, verdict and advice. */
#ifndef STALLTOP_REPORT_RUN_REPORT_H
#define STALLTOP_REPORT_RUN_REPORT_H

#include "stalltop/analysis/frame.h"
#include "stalltop/report/report.h"

/* The runs of one program, as stat counts them or explain reads them. */
struct run_input {
	const char *origin;  /* The command that made it: "stat" or "explain". */
	const char *subject; /* Clean text: a command line, a process or a file. */
	const struct metrics *metrics;
	const struct plan *plan;
	const struct counted_run *runs; /* At least one. */
	size_t run_count;
	struct notes notes;
	bool attached; /* The elapsed time is how long the program was watched, not how long it ran.
			*/
	bool failed;   /* A run failed, or was interrupted. */
};

/* Applies the live table's formulas and verdict rules to the counts, summed over the runs. */
struct report *run_report(const struct run_input *input);

/* Returns the percentage of the time on its core type for which a group of the plan was counting.
 * It is absent if the program never ran on that core type. */
struct value run_counted_pct(const struct run_input *input, size_t group);

#endif
