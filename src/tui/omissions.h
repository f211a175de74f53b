/* What is asked for but cannot be measured, or was not recorded. Knows nothing of curses. */
#ifndef STALLTOP_TUI_OMISSIONS_H
#define STALLTOP_TUI_OMISSIONS_H

#include "view_state.h"

/* In a replay: why the query's view has no rows, or NULL if it has. */
const char *omitted_view(const struct browser *browser);

/* In a replay: a sentence on the idle rows and the columns that the sheet lacks, or NULL. The
 * caller frees it. */
char *omitted_parts(const struct browser *browser);

/* The same on the columns that these rows can never have. */
char *omitted_columns(const struct browser *browser);

#endif
