/* The user's place in the table: the query, the rows that answer it, and the selection.
 * Knows nothing of curses. */
#ifndef STALLTOP_TUI_VIEW_STATE_H
#define STALLTOP_TUI_VIEW_STATE_H

#include "inspection.h"
#include "stalltop/tui/tui.h"

#define BROWSER_MAX_COLUMNS (TABLE_MAX_COLUMNS + 1)

/* Those of --columns or of F2, which stay in the query's array while a screen is shown. */
struct custom_columns {
	size_t count;
	enum view view; /* The one that they were chosen for. */
};

struct browser {
	const struct model *model;
	const struct catalog *catalog;
	struct source *source; /* NULL in a replay. */
	struct table *table;

	struct query query; /* Change it, then call browser_apply(). */
	struct custom_columns custom;
	struct demand demand;
	const struct sheet *sheet; /* NULL until the first snapshot. */
	bool kernel_mode_seen;	   /* Then it is permitted, whatever the present plan. */

	/* The sheet's columns, and the sort column if it is not among them. */
	const struct column *columns[BROWSER_MAX_COLUMNS];
	size_t column_count;
	const struct column *sorted; /* The one of them that gets the mark. */

	/* Until the user moves the selection it is the row that the summary blames, or else the
	 * first. From then on it is pinned to query.selected, and while that is not listed no row
	 * is selected. */
	int position;
	bool pinned;
	char followed[NAME_MAX_BYTES + 16]; /* While query.follow is set: "name (PID)". */

	/* While it is frozen no snapshot is taken, and so the source waits. */
	bool frozen;
	bool lacks_data; /* The query has asked for more since it froze. */

	/* While a cgroup's members are shown: its row, and the filter on cgroups before that. */
	bool in_cgroup;
	struct task_id entered;
	char entered_name[NAME_MAX_BYTES];
	char outer_cgroup[CGROUP_MAX_BYTES + 1];

	struct inspection inspection; /* Of query.inspected. */

	char search[128];
};

void browser_init(struct browser *browser, const struct tui_options *options);
void browser_finish(struct browser *browser);

/* Shows the changed query at once, and asks the source for whatever it lacks. */
void browser_apply(struct browser *browser);

/* Takes a snapshot from the source. Returns whether there was one. */
bool browser_refresh(struct browser *browser);

/* For a replay: shows the snapshot that follows the last, or the first after forgetting them. */
void browser_show(struct browser *browser, const struct snapshot *snapshot);
void browser_forget(struct browser *browser);

/* In the column's natural order, and from the top unless a row is followed. */
void browser_sort_by(struct browser *browser, const struct column *column);
void browser_reverse(struct browser *browser);

/* Replaces the screen's columns. */
void browser_set_columns(struct browser *browser, const struct column *const *columns,
			 size_t count);

/* The index past the last of the sheet's figures, before its verdict and names. */
size_t browser_end_of_figures(const struct sheet *sheet);

/* Keeps the selected row selected and listed, until another is selected or it is unpinned. False if
 * there is none. */
bool browser_follow(struct browser *browser);

void browser_set_frozen(struct browser *browser, bool frozen); /* Not in a replay. */

int browser_row_count(const struct browser *browser);
struct cell browser_cell(const struct browser *browser, const struct row *row,
			 const struct column *column);

const struct row *browser_selected(const struct browser *browser); /* May be NULL. */
void browser_select(struct browser *browser, int position);	   /* The nearest row. */
void browser_unpin(struct browser *browser);

/* Pins the selected row, and keeps `inspection` up to date for it. False if there is none. */
bool browser_inspect(struct browser *browser);
void browser_end_inspection(struct browser *browser);

/* From the selected cgroup to its processes, and back. Entering fails if none is selected. */
bool browser_enter_cgroup(struct browser *browser);
void browser_leave_cgroup(struct browser *browser);

/* Whether the selected row is the one that the summary blames. */
bool browser_on_culprit(const struct browser *browser);

/* Selects the first row that contains `search`, looking from `start` in steps of 1 or -1 and
 * going round. Returns whether there is one. */
bool browser_find(struct browser *browser, int start, int step);

#endif
