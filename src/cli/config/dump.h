/* --dump-config: every layer and the command line, as one file. */
#ifndef STALLTOP_CLI_CONFIG_DUMP_H
#define STALLTOP_CLI_CONFIG_DUMP_H

#include "stalltop/cli/config/sections.h"

/* Returns the exit status. */
int dump_print(struct config *config, const struct command *command,
	       const struct assignments *typed, const char *output_path);

#endif
