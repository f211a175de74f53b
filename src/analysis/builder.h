/* The steps that build a frame, and the history that is carried from one frame to the next. */
#ifndef STALLTOP_ANALYSIS_BUILDER_H
#define STALLTOP_ANALYSIS_BUILDER_H

#include "stalltop/analysis/analysis.h"
#include "stalltop/analysis/runs.h"

/* Returns a frame without rows. It takes over the normalizer of `previous`, which may be NULL, if
 * the plan is the same. The rows of `previous` then last only as long as the new frame. */
struct frame *frame_new(const struct metrics *metrics, const struct plan *plan,
			struct frame *previous);

/* Sets the row's verdict and its low-IPC flag from its counts alone. */
void frame_judge(const struct frame *frame, struct frame_row *row);

void frame_rows_sort(struct frame_rows *rows);

/* Adds up rows, one sum at a time. The rates of a sum are the sums of its members' rates. The
 * result lives in the frame's group arena. */
void frame_sum_start(struct frame *frame);
void frame_sum_add(struct frame *frame, const struct frame_row *member);
struct counts frame_sum_finish(struct frame *frame);

/* Fills the empty list of groups for the frame's view, with counts but no verdicts. A cgroup is the
 * sum of the tasks in and below it that the filter matches. */
void frame_add_groups(struct frame *frame, const struct analysis_scope *scope);

/* Fills the summary, once all rows have their verdicts. */
void frame_summarize(struct frame *frame, const struct task_filter *filter);

/* Starts zeroed. An entry is dropped once it holds nothing, so most idle rows have none. */
struct history {
	struct row_history **entries; /* Sorted by ID. */
	size_t count;
	unsigned long refresh;
	unsigned long uses; /* Orders the entries from least to most recently used. */
};

/* Call it before each frame is built. It expires what that frame cannot use. */
void history_start_refresh(struct history *history);

/* Call it once for each row of a frame. It gives the row its totals, and a verdict that does not
 * flicker. */
void history_assess(struct history *history, struct frame *frame, struct frame_row *row);

/* Copies a task that has exited. `previous` may be NULL. */
void history_keep_exited(struct history *history, const struct frame *frame,
			 const struct frame_row *row, const struct frame *previous);

/* Fills an empty list with those copies, which last until the history next changes. */
void history_list_exited(const struct history *history, struct frame_rows *rows);

/* Adds the frame's counts to every trend, and starts one for each of `wanted` that has none. */
void history_add_points(struct history *history, const struct frame *frame,
			const struct frame_row *const *wanted, size_t wanted_count);

void history_forget_exited(struct history *history);
void history_forget_groups(struct history *history);
void history_clear(struct history *history);

#endif
