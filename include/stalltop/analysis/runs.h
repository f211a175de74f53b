/* The analysis of whole runs of a program, which have no snapshot and no history. */
#ifndef STALLTOP_ANALYSIS_RUNS_H
#define STALLTOP_ANALYSIS_RUNS_H

#include "stalltop/analysis/frame.h"

struct counted_run {
	struct task_sample task; /* Only its figures and readings matter. */
	struct value seconds;	 /* Elapsed. */
};

/* Returns a frame whose tasks are the runs, in order, and whose one group is the average run. It
 * has no snapshot, summary or trends. There must be a run, and `runs` must outlive the frame. */
struct frame *frame_of_runs(const struct metrics *metrics, const struct plan *plan,
			    const struct counted_run *runs, size_t count);
void frame_free(struct frame *frame); /* Accepts NULL. */

#endif
