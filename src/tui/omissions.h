/* Footnotes on what the table cannot show, because it is unsupported or was not recorded. */
#ifndef STALLTOP_TUI_OMISSIONS_H
#define STALLTOP_TUI_OMISSIONS_H

#include "view_state.h"

/* In a replay, returns why the recording lacks the chosen view, or NULL if it has it. */
const char *omitted_view(const struct view_state *state);

/* In a replay, returns a sentence on the idle rows and columns that were not recorded, or NULL. The
 * caller frees it. */
char *omitted_parts(const struct view_state *state);

/* Returns a sentence on the columns that are unsupported here, or NULL. The caller frees it. */
char *omitted_columns(const struct view_state *state);

#endif
