/* One program's figures, verdict and advice as one page, wherever the counts came from. */
#ifndef STALLTOP_PAGE_H
#define STALLTOP_PAGE_H

#include <stdio.h>

#include "stalltop/model.h"
#include "stalltop/snapshot.h"

struct page_run {
	struct task_sample task; /* Only its figures and readings matter. */
	struct value seconds;	 /* Elapsed. */
};

struct page_input {
	const char *origin;  /* The command that made it: "stat" or "explain". */
	const char *subject; /* Clean text: a command line, a process or a file. */
	const struct model *model;
	const struct plan *plan;
	const struct page_run *runs; /* At least one. */
	size_t run_count;
	const char *const *notes;
	size_t note_count;
	bool attached; /* The time is that of the watch, not of the program's work. */
	bool failed;   /* A run failed, or was interrupted. */
};

/* Sums of counts over the runs go through the live table's formulas and rules. */
void page_write_text(FILE *out, const struct page_input *input);
void page_write_json(FILE *out, const struct page_input *input);

/* The share of the time on its kind of core that a group of the plan was counted for. Absent if
 * there was no such time. */
struct value page_counted_pct(const struct page_input *input, size_t group);

#endif
