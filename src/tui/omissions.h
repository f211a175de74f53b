/* In a replay: what is asked for but was not recorded. Knows nothing of curses. */
#ifndef STALLTOP_TUI_OMISSIONS_H
#define STALLTOP_TUI_OMISSIONS_H

#include "browser.h"

/* Why the query's view has no rows, or NULL if it has. */
const char *omitted_view(const struct browser *browser);

/* A sentence on the idle rows and the columns that the sheet lacks, or NULL. The caller frees it.
 */
char *omitted_parts(const struct browser *browser);

#endif
