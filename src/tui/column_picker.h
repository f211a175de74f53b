/* The columns that a user is picking and ordering. Knows nothing of curses. */
#ifndef STALLTOP_TUI_COLUMN_PICKER_H
#define STALLTOP_TUI_COLUMN_PICKER_H

#include "view_state.h"

struct lineup {
	const struct column *columns[TABLE_MAX_COLUMNS];
	int count;
};

void lineup_init(struct lineup *lineup, const struct sheet *sheet);
int lineup_find(const struct lineup *lineup, const struct column *column); /* Or -1. */

/* Each returns false, and changes nothing, if there is no room, it is the only column, or it is at
 * the end already. `step` is 1 or -1. */
bool lineup_insert(struct lineup *lineup, int index, const struct column *column);
bool lineup_remove(struct lineup *lineup, int index);
bool lineup_shift(struct lineup *lineup, int index, int step);

/* Those of the catalog that contain `text`: first by ID or title, then by their help. NULL past the
 * end. */
const struct column *lineup_candidate(const struct catalog *catalog, const char *text, int index);

/* Whether the column is unsupported for the rows at hand, rather than not counted yet. */
bool lineup_is_unsupported(const struct browser *browser, const struct column *column);

#endif
