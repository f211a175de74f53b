/* The state of the table: the query, the rows that answer it, the selection and the inspected row.
 * It does not use curses. */
#ifndef STALLTOP_TUI_VIEW_STATE_H
#define STALLTOP_TUI_VIEW_STATE_H

#include "stalltop/tui/tui.h"

#define VIEW_STATE_MAX_COLUMNS (TABLE_MAX_COLUMNS + 1)
#define INSPECTION_MAX_MEMBERS 8

enum presence {
	PRESENCE_LIVE,
	PRESENCE_MISSING, /* Not in the latest snapshot, though it was not seen to exit. */
	PRESENCE_EXITED,
};

/* What the detail pane shows of one row. It is a copy, so that it outlasts the task. */
struct inspection {
	struct row_id row;
	const char *label;
	/* Of a program or a collapsed branch, busiest first. They are the snapshot's. */
	const struct task_sample *members[INSPECTION_MAX_MEMBERS];
	size_t member_count;
	const char *storm; /* A sentence on its short-lived processes, or NULL. */
	/* If a task has no verdict but its program has: that verdict. Otherwise NULL. */
	const struct verdict *program_verdict;
	enum presence presence;
	bool low_ipc;
	const struct snapshot *snapshot; /* NULL if no row is inspected. */
	struct cell *cells;		 /* For every column of the catalog, by its index. */
	struct diagnosis diagnosis;
	struct trend trend;
	struct arena arena;
};

/* The columns from --columns or F2. They stay in the query's array while a screen is shown. */
struct custom_columns {
	size_t count;
	enum view_kind view; /* The view that they were chosen for. */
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
	bool kernel_mode_seen;	   /* Kernel mode has been counted, so it is permitted. */

	/* The table's columns, and the sort column if it is not among them. */
	const struct column *columns[VIEW_STATE_MAX_COLUMNS];
	size_t column_count;
	const struct column *sorted; /* The one that gets the sort mark. */

	/* Until the user moves it, the selection is on the row that the summary blames, or else on
	 * the first. Then it is pinned to query.cursor.selected. If that row is not listed, no row
	 * is selected. */
	int position;
	bool pinned;
	char followed[NAME_MAX_BYTES + 16]; /* While query.cursor.follow is set: "name (PID)". */

	/* While frozen, no snapshot is taken from the source, so the source waits. */
	bool frozen;
	bool lacks_data; /* The query needs data that the frozen snapshot lacks. */

	/* While the members of a cgroup or a program are shown: its row, and the previous cgroup
	 * filter. */
	bool in_members;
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

/* Shows the next snapshot. A replay that jumps first forgets the earlier ones. */
void view_state_show(struct view_state *state, const struct snapshot *snapshot);
void view_state_forget(struct view_state *state);

/* Sorts by a column, and unpins the selection unless a row is followed. */
void view_state_sort_by(struct view_state *state, const struct column *column, bool reverse);

/* Returns the index after the table's last numeric column, where the verdict and names start. */
size_t view_state_end_of_figures(const struct table *table);

bool view_state_shows(const struct view_state *state, const struct column *column);
int view_state_row_count(const struct view_state *state);
struct cell view_state_cell(const struct view_state *state, const struct row *row,
			    const struct column *column);

/* Returns whether a column is unsupported for these rows, rather than not counted yet. */
bool view_state_is_unsupported(const struct view_state *state, const struct column *column);

const struct row *view_state_selected(const struct view_state *state); /* May return NULL. */
void view_state_select(struct view_state *state, int position);	       /* Pins the nearest row. */
void view_state_unpin(struct view_state *state);

/* Pins the selected row and keeps `inspection` current for it. Returns false if there is none. */
bool view_state_inspect(struct view_state *state);
void view_state_end_inspection(struct view_state *state);

/* Shows the processes of the selected cgroup or program. Returns false if neither is selected. */
bool view_state_enter_members(struct view_state *state);
void view_state_leave_members(struct view_state *state);

/* Collapses or expands the selected branch of a tree. Returns false if it is not a branch. */
bool view_state_toggle_branch(struct view_state *state);

#endif
