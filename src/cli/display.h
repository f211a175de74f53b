/* What the live table and a replay have in common: the definitions, the query and the theme. */
#ifndef STALLTOP_CLI_DISPLAY_H
#define STALLTOP_CLI_DISPLAY_H

#include "command.h"
#include "stalltop/tui.h"

struct display {
	const struct settings *settings;
	struct catalog *catalog;
	struct query query;
	struct themes *themes;
	const struct theme *theme;
};

/* Returns the exit status. Close it either way. */
int display_open(struct display *display, const struct settings *settings, struct error *err);
void display_close(struct display *display); /* Accepts a zeroed one. */

/* Runs the full screen, as tui_run() does. `options` has the model, the table, and where the
 * samples come from. W saves to the section of `command`. */
int display_run(const struct display *display, const struct command *command,
		struct tui_options options, struct error *err);

#endif
