/* The [options] sections of the configuration, as assignments. */
#ifndef STALLTOP_CLI_SECTIONS_H
#define STALLTOP_CLI_SECTIONS_H

#include "stalltop/cli/command.h"

/* Adds what [options COMMAND] says, or for the live table what [options] says. That may include
 * options of other commands. It fails on a mistake in the name of any section or key. */
int sections_read(struct invocation *call, const struct command *command, struct assignments *list,
		  struct error *err);

#endif
