/* What outlasts a frame. A row has at most one entry, with its recent verdicts, its running totals,
 * its counts over the last minute and, once it has exited, its last figures. */
#ifndef STALLTOP_ANALYSIS_HISTORY_H
#define STALLTOP_ANALYSIS_HISTORY_H

#include "stalltop/analysis/frame.h"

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
