/* The W key: writes how the table looks into the user's file, and changes nothing else there. */
#ifndef STALLTOP_CLI_CONFIG_SAVER_H
#define STALLTOP_CLI_CONFIG_SAVER_H

#include "../command.h"
#include "look.h"
#include "stalltop/tui.h"

/* Starts zeroed, apart from the first four, which it borrows. */
struct saver {
	const struct command *command;
	const struct settings *settings;
	const struct catalog *catalog;
	const struct themes *themes;

	const char *path;
	struct look defaults;
	struct look known; /* What the files gave at the start, or at the last save. */
	struct arena arena;
};

tui_saver saver_save; /* Its context is a struct saver. */
void saver_release(struct saver *saver);

#endif
