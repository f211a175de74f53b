/* A table is a view of a frame: the rows and columns that a query selects, in its order. */
#ifndef STALLTOP_VIEW_VIEW_H
#define STALLTOP_VIEW_VIEW_H

#include "stalltop/view/query.h"

#define CELL_TEXT_SIZE 32
#define ROW_TEXT_SIZE (COMMAND_MAX_BYTES + 256)

/* A row's place in a tree. */
struct branch {
	unsigned depth;
	uint32_t continuing; /* Bit n is set if its nth ancestor (0 is itself) has a later sibling.
			      */
};

/* A row of the frame, with what the query makes of it. */
struct row {
	const struct frame_row *source;
	bool flagged; /* Low IPC, a verdict that is flagged, or a quota that throttles it. */
	bool idle;
	bool watched;
	bool context;	/* It is listed only for being an ancestor. */
	bool collapsed; /* It stands for the rows below it, which are not listed. */
	struct branch branch;
	const struct cell *cells; /* One for each of the table's columns. */
};

struct table {
	const struct frame *frame;
	const struct metrics *metrics;
	const struct snapshot *snapshot;
	const struct query *query; /* A copy. */
	enum view_kind view;	   /* The frame's, which may lag behind the query's. */
	const struct column *const *columns;
	size_t column_count;
	const struct column *label; /* The column that names the rows, or NULL. */
	/* The query's sort column. If that is unavailable here, it is the column's estimate or else
	 * %CPU, and `sort_note` says so. */
	const struct column *sort;
	const char *sort_note;
	bool tree;
	unsigned long refresh; /* Counts the frames, from the query's `first_refresh`. */
	const struct row *rows;
	size_t row_count;
	struct summary summary;
	struct arena arena;
};

/* The query must have been applied to the frame's analysis. The table can be read until that
 * analysis changes. */
struct table *table_new(const struct frame *frame, const struct query *query);
void table_free(const struct table *table); /* Accepts NULL. */

/* Whether the row's ID, user, name or known command line contains `text`, in any case. A program
 * or a collapsed branch also contains what its members do. */
bool row_contains(const struct frame_row *row, const char *text);

/* Formats a cell for people, unpadded: "-" if absent, "~" before an estimate. A verdict comes with
 * its mark ("! memory", "  ok"), or gives the reason why there is none. Returns `buffer` or the
 * cell's text. */
const char *cell_format(const struct column *column, const struct cell *cell,
			char buffer[static CELL_TEXT_SIZE]);
const char *value_format(enum number_format format, struct value value,
			 char buffer[static CELL_TEXT_SIZE]);

/* Like cell_format(), but the table's label also gets the lines of a tree, a cgroup's short name,
 * a program's cgroup, or the size of a sum. */
const char *row_format(const struct table *table, const struct row *row,
		       const struct column *column, const struct cell *cell,
		       char buffer[static ROW_TEXT_SIZE]);

#endif
