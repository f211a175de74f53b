/* The state of the table: the query, the rows that answer it, the selection and the inspected row.
 * It does not use curses. */
#ifndef STALLTOP_TUI_VIEW_STATE_H
#define STALLTOP_TUI_VIEW_STATE_H

#include "stalltop/tui/tui.h"
#include "stalltop/view/view.h"

#define VIEW_STATE_MAX_COLUMNS (TABLE_MAX_COLUMNS + 1)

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

/* Those of --columns or of F2, which stay in the query's array while a screen is shown. */
struct custom_columns {
	size_t count;
	enum view_kind view; /* The one that they were chosen for. */
};

struct view_state {
	const struct metrics *metrics;
	const struct catalog *catalog;
	struct source *source; /* NULL in a replay. */
	struct analysis *analysis;

	struct query query; /* Change it, then call view_state_apply(). */
	struct custom_columns custom;
	struct demand demand;
	const struct table *table; /* NULL until the first snapshot. */
	bool kernel_mode_seen;	   /* Then it is permitted, whatever the present plan. */

	/* The table's columns, and the sort column if it is not among them. */
	const struct column *columns[VIEW_STATE_MAX_COLUMNS];
	size_t column_count;
	const struct column *sorted; /* The one of them that gets the mark. */

	/* Until the user moves the selection it is the row that the summary blames, or else the
	 * first. From then on it is pinned to query.cursor.selected, and while that is not listed
	 * no row is selected. */
	int position;
	bool pinned;
	char followed[NAME_MAX_BYTES + 16]; /* While query.cursor.follow is set: "name (PID)". */

	/* While it is frozen no snapshot is taken, and so the source waits. */
	bool frozen;
	bool lacks_data; /* The query has asked for more since it froze. */

	/* While a cgroup's members are shown: its row, and the filter on cgroups before that. */
	bool in_cgroup;
	struct row_id entered;
	char entered_name[NAME_MAX_BYTES];
	char outer_cgroup[CGROUP_MAX_BYTES + 1];

	struct inspection inspection; /* Of query.cursor.inspected. */

	char search[128];
};

void view_state_init(struct view_state *state, const struct tui_options *options);
void view_state_finish(struct view_state *state);

/* Shows the changed query at once, and asks the source for whatever it lacks. */
void view_state_apply(struct view_state *state);

/* Takes a snapshot from the source. Returns whether there was one. */
bool view_state_refresh(struct view_state *state);

/* For a replay: shows the snapshot that follows the last, or the first after forgetting them. */
void view_state_show(struct view_state *state, const struct snapshot *snapshot);
void view_state_forget(struct view_state *state);

/* In the column's natural order, and from the top unless a row is followed. */
void view_state_sort_by(struct view_state *state, const struct column *column);
void view_state_reverse(struct view_state *state);

/* Replaces the screen's columns. */
void view_state_set_columns(struct view_state *state, const struct column *const *columns,
			    size_t count);

/* The index past the last of the table's figures, before its verdict and names. */
size_t view_state_end_of_figures(const struct table *table);

/* Keeps the selected row selected and listed, until another is selected or it is unpinned. False if
 * there is none. */
bool view_state_follow(struct view_state *state);

void view_state_set_frozen(struct view_state *state, bool frozen); /* Not in a replay. */

int view_state_row_count(const struct view_state *state);
struct cell view_state_cell(const struct view_state *state, const struct row *row,
			    const struct column *column);

const struct row *view_state_selected(const struct view_state *state); /* May be NULL. */
void view_state_select(struct view_state *state, int position);	       /* The nearest row. */
void view_state_unpin(struct view_state *state);

/* Pins the selected row, and keeps `inspection` up to date for it. False if there is none. */
bool view_state_inspect(struct view_state *state);
void view_state_end_inspection(struct view_state *state);

/* From the selected cgroup to its processes, and back. Entering fails if none is selected. */
bool view_state_enter_cgroup(struct view_state *state);
void view_state_leave_cgroup(struct view_state *state);

/* Whether the selected row is the one that the summary blames. */
bool view_state_on_culprit(const struct view_state *state);

/* Selects the first row that contains `search`, looking from `start` in steps of 1 or -1 and
 * going round. Returns whether there is one. */
bool view_state_find(struct view_state *state, int start, int step);

struct column_picker {
	const struct column *columns[TABLE_MAX_COLUMNS];
	int count;
};

void column_picker_init(struct column_picker *picker, const struct table *table);
int column_picker_find(const struct column_picker *picker,
		       const struct column *column); /* Or -1. */

/* These return false and change nothing if the list is full, would become empty, or has the column
 * at its end already. `step` is 1 or -1. */
bool column_picker_insert(struct column_picker *picker, int index, const struct column *column);
bool column_picker_remove(struct column_picker *picker, int index);
bool column_picker_shift(struct column_picker *picker, int index, int step);

/* Lists the catalog's columns that contain `text`, with matches in the ID or title before those in
 * the help. Returns NULL past the end. */
const struct column *column_picker_candidate(const struct catalog *catalog, const char *text,
					     int index);

/* Whether the column is unsupported for the rows at hand, rather than not counted yet. */
bool column_picker_is_unsupported(const struct view_state *state, const struct column *column);

/* In a replay, returns why the recording lacks the chosen view, or NULL if it has it. */
const char *omitted_view(const struct view_state *state);

/* In a replay, returns a sentence on the idle rows and columns that were not recorded, or NULL. The
 * caller frees it. */
char *omitted_parts(const struct view_state *state);

/* Returns a sentence on the columns that are unsupported here, or NULL. The caller frees it. */
char *omitted_columns(const struct view_state *state);

#endif
