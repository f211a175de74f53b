/* From the [options] sections and the command line to a command's settings. */
#ifndef STALLTOP_CLI_CONFIG_SECTIONS_H
#define STALLTOP_CLI_CONFIG_SECTIONS_H

#include "stalltop/cli/assignments.h"
#include "stalltop/cli/command.h"

/* Adds what the layers' [options COMMAND] sections say, or for the live table, [options]. The
 * values live in the configuration. */
int sections_read(struct config *config, const struct command *command, struct assignments *list,
		  struct error *err);

/* Sets `settings` afresh from the layers and then `typed`, and keeps its operands. `chosen` is
 * refilled with what took effect, and must outlive the settings. */
int sections_resolve(struct config *config, const struct command *command,
		     const struct assignments *typed, struct assignments *chosen,
		     struct settings *settings, struct error *err);

#endif
