/* What is asked for but cannot be measured, or was not recorded. Knows nothing of curses. */
#ifndef STALLTOP_TUI_OMISSIONS_H
#define STALLTOP_TUI_OMISSIONS_H

#include "view_state.h"

/* In a replay: why the query's view has no rows, or NULL if it has. */
const char *omitted_view(const struct view_state *state);

/* In a replay: a sentence on the idle rows and the columns that the table lacks, or NULL. The
 * caller frees it. */
char *omitted_parts(const struct view_state *state);

/* The same on the columns that these rows can never have. */
char *omitted_columns(const struct view_state *state);

#endif
