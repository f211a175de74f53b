/* Puts the configuration together for one run. */
#ifndef STALLTOP_CLI_CONFIG_SETUP_H
#define STALLTOP_CLI_CONFIG_SETUP_H

#include "stalltop/cli/config/sections.h"
#include "stalltop/compat/tiptop/dialect.h"

/* Stays at one address, as the settings point into it. Starts zeroed, apart from `command`. */
struct setup {
	const struct command *command;
	struct assignments typed, chosen;
	struct config config;
	struct dialect dialect;
	struct settings settings;
};

/* Reads the layers that the command line, already in `typed` and `settings`, asks for, and makes
 * `settings` the outcome of both. Any failure is bad usage. */
int setup_configure(struct setup *setup, struct error *err);

/* Fails on a mistake in any definition, and on a name in the settings that nothing defines. */
int setup_check_names(const struct settings *settings, struct error *err);

void setup_release(struct setup *setup);

#endif
