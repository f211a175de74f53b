/* The columns that a user is picking and ordering. It does not use curses. */
#ifndef STALLTOP_TUI_COLUMN_PICKER_H
#define STALLTOP_TUI_COLUMN_PICKER_H

#include "view_state.h"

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

#endif
