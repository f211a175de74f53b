/* Starts the full screen for the live table or a replay, with the settings that the key W saved. */
#ifndef STALLTOP_CLI_FULL_SCREEN_H
#define STALLTOP_CLI_FULL_SCREEN_H

#include "stalltop/cli/table_options.h"
#include "stalltop/tui/tui.h"

struct full_screen;

/* Makes `query` afresh, with the saved settings laid between the files and the command line. One
 * that cannot apply is skipped with a note. `playback` is NULL for the live table. All three
 * arguments must outlive the result. */
struct full_screen *full_screen_new(const struct invocation *call, const struct playback *playback,
				    struct query *query);
void full_screen_free(struct full_screen *screen); /* Accepts NULL. */

/* Adds "outcome: cause" to what is shown when the screen opens. */
void full_screen_warn(struct full_screen *screen, const char *outcome, const struct error *cause);

/* Runs it, as tui_run() does. `options` has the metrics and the source of the samples. */
int full_screen_run(struct full_screen *screen, struct tui_options options, struct error *err);

#endif
