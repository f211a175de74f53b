/* What the user has chosen to see, and what that asks of the analysis and of the source. */
#ifndef STALLTOP_VIEW_QUERY_H
#define STALLTOP_VIEW_QUERY_H

#include "stalltop/analysis/analysis.h"

#define TABLE_MAX_COLUMNS 128
#define TABLE_MAX_EXTRAS 16

enum user_column {
	USER_COLUMN_AS_LISTED,
	USER_COLUMN_SHOWN,
	USER_COLUMN_HIDDEN
};

/* The rows that the user points at. A zeroed one points at none. */
struct cursor {
	struct row_id selected;
	struct row_id inspected; /* The row of the detail pane, which gets every figure. */
	bool follow;		 /* The selected row is listed even when idle, or past `top`. */
	bool source_lines;	 /* Load source lines for the inspected row's functions. */
};

/* How the source counts, whatever is shown. */
struct collect_settings {
	uint64_t interval_ns;
	enum kernel_mode kernel_mode;
	bool cgroups; /* Collects what the cgroups view shows, whatever the view. */
};

/* What the output adds to each refresh. */
struct refresh_labels {
	bool epoch;    /* The Unix time. */
	bool numbered; /* Its number, counting from `first_refresh`. */
	unsigned long first_refresh;
};

/* It owns nothing, so it may be copied. Apply it again after a change. */
struct query {
	/* Columns. */
	const struct screen *screen;
	const struct column *columns[TABLE_MAX_COLUMNS]; /* If any, they replace the screen's. */
	size_t column_count;
	bool adapts_columns; /* They were chosen for another view, so they are adapted. */
	const struct column *extras[TABLE_MAX_EXTRAS]; /* Added to any screen, before the name. */
	size_t extra_count;
	bool for_scripts; /* A screen also gets the columns that scripts rely on. */
	enum user_column user_column;
	bool commands; /* Command lines in place of names. */

	/* Rows. */
	enum view_kind view;
	struct task_filter filter;
	char text[128];	  /* If set, only rows that contain it are listed: see row_contains(). */
	uint64_t program; /* If not 0, only the tasks of the program with this key are listed. */
	bool flagged;
	bool idle;
	double idle_below_pct;	  /* A task that uses less CPU counts as idle. */
	bool sticky;		  /* Tasks stay listed after they exit. */
	struct task_filter watch; /* If set, the rows that match it are marked. */

	/* Order. Absent values come last in either direction, the busiest of them first. */
	const struct column *sort; /* Need not be shown. */
	bool reverse;
	bool tree;			 /* Of tasks, by parent. Cgroups always are one. */
	struct collapsed_rows collapsed; /* In a tree, nothing is listed below these. */
	size_t top; /* The most rows to list, or 0 for all. A tree adds their ancestors. */

	struct cursor cursor;
	struct collect_settings collection;
	struct refresh_labels stamps;
};

/* Selects processes on the default screen, busiest first, every two seconds. */
void query_init(struct query *query, const struct catalog *catalog);

/* Adds a column to every screen, and to `columns` if that is set. */
void query_add_extra(struct query *query, const struct column *column);

/* Stores the columns that the query selects in a view, each once, and returns their number.
 * `columns` must have room for TABLE_MAX_COLUMNS. */
size_t query_choose_columns(const struct query *query, const struct metrics *metrics,
			    enum view_kind view, bool hardware, const struct column **columns);

/* Returns a copy of one of the query's filters, which with `commands` also searches command lines.
 */
struct task_filter query_filter(const struct query *query, const struct task_filter *filter);

/* Adds what the user typed to the filter: PIDs, separated by commas or blanks, or part of a name.
 */
int filter_parse_tasks(struct task_filter *filter, const char *value, struct error *err);

/* Sets the scope of the analysis. Tables of its frame become invalid. */
void query_apply(const struct query *query, struct analysis *analysis);

/* Fills in what the source should collect. Call it after each frame, and after applying a query. */
void query_demand(const struct query *query, const struct analysis *analysis,
		  struct demand *demand);

#endif
