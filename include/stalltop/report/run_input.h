/* The runs of one program, as stat counts them and explain reads them. Data only. */
#ifndef STALLTOP_REPORT_RUN_INPUT_H
#define STALLTOP_REPORT_RUN_INPUT_H

#include "stalltop/analysis/runs.h"
#include "stalltop/base/notes.h"

struct run_input {
	const char *origin;  /* The command that made it: "stat" or "explain". */
	const char *subject; /* Clean text: a command line, a process or a file. */
	const struct metrics *metrics;
	const struct plan *plan;
	const struct counted_run *runs; /* At least one. */
	size_t run_count;
	struct notes notes;
	bool attached; /* The time is that of the watch, not of the program's work. */
	bool failed;   /* A run failed, or was interrupted. */
};

#endif
