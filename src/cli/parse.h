/* From the command line to settings. */
#ifndef STALLTOP_CLI_PARSE_H
#define STALLTOP_CLI_PARSE_H

#include "command.h"

/* `argv[0]` is skipped. Stops early at --help or --version. Any failure is bad usage. */
int parse_arguments(const struct command *command, int argc, char *const argv[],
		    struct settings *settings, struct error *err);

#endif
