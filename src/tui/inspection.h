/* All that the detail pane shows of one task. It is a copy, so that it outlasts the task.
 * Knows nothing of curses. */
#ifndef STALLTOP_TUI_INSPECTION_H
#define STALLTOP_TUI_INSPECTION_H

#include "stalltop/view/view.h"

enum presence {
	PRESENCE_LIVE,
	PRESENCE_MISSING, /* Not in the latest snapshot, though it was not seen to exit. */
	PRESENCE_EXITED,
};

struct inspection {
	struct row_id row;
	enum row_kind kind;
	struct task_id id;
	unsigned summed;
	enum presence presence;
	bool low_ipc;
	const struct catalog *catalog;
	const struct snapshot *snapshot; /* The one that the figures come from. */
	struct cell *cells;		 /* For every column of the catalog, by its index. */
	struct diagnosis diagnosis;
	struct trend trend;
	struct arena arena;
};

/* Replaces what `inspection` holds. It starts zeroed. */
void inspection_take(struct inspection *inspection, const struct frame *frame,
		     const struct frame_row *row);

/* After each snapshot. Of a task that is gone, it keeps the last figures. */
void inspection_update(struct inspection *inspection, const struct frame *frame);

void inspection_release(struct inspection *inspection); /* Leaves it zeroed. */

/* Whether its verdict, or a line of its tree or hierarchy, has not been counted yet. */
bool inspection_has_pending(const struct inspection *inspection);

static inline const struct cell *inspection_cell(const struct inspection *inspection,
						 const struct column *column)
{
	return &inspection->cells[column->index];
}

#endif
