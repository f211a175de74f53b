/* The user's place in the table: the query, the rows that answer it, and the selection.
 * Knows nothing of curses. */
#ifndef STALLTOP_TUI_VIEW_STATE_H
#define STALLTOP_TUI_VIEW_STATE_H

#include "inspection.h"
#include "stalltop/tui/tui.h"

#define VIEW_STATE_MAX_COLUMNS (TABLE_MAX_COLUMNS + 1)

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

#endif
