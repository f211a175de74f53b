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
};

/* Sums of counts over the runs go through the live table's formulas and rules. */
void page_write_text(FILE *out, const struct page_input *input);
void page_write_json(FILE *out, const struct page_input *input);

#endif
