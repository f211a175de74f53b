/* What the live table and a replay have in common: the definitions, the query and the theme. */
#ifndef STALLTOP_CLI_DISPLAY_H
#define STALLTOP_CLI_DISPLAY_H

#include "stalltop/cli/command.h"
#include "stalltop/cli/config/state.h"
#include "stalltop/tui/tui.h"

struct display {
	const struct settings *settings;
	struct catalog *catalog;
	struct query query;
	struct themes *themes;
	const struct theme *theme;

	/* The rest is set by display_restore(). */
	const struct command *command;
	const struct playback *playback; /* NULL for the live table. */
	char *state_path;		 /* NULL if there is to be no such file. */
	struct state state;
	struct saved_view configured; /* What the files alone give. */
	size_t configured_events;     /* The query's later extras were typed. */
	struct config store; /* Has the texts of those, and as warnings the screen's notes. */
};

/* Returns the exit status. Close it either way. */
int display_open(struct display *display, const struct settings *settings, struct error *err);
void display_close(struct display *display); /* Accepts a zeroed one. */

/* Only for the full screen: makes the query and the theme afresh, with what W saved between the
 * files and the command line. What cannot apply is skipped, with a note for the screen. `playback`
 * is NULL for the live table. */
void display_restore(struct display *display, const struct playback *playback);

/* Fails if the recording lacks a view that was typed. One that a file gave is skipped, with a note
 * on the screen, or in batch on stderr. */
int display_check_view(struct display *display, const struct playback *playback, struct error *err);

/* Runs the full screen, as tui_run() does, after display_restore(). `options` has the model, the
 * table, and where the samples come from. */
int display_run(struct display *display, struct tui_options options, struct error *err);

#endif
