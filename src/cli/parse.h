/* From the command line to settings. */
#ifndef STALLTOP_CLI_PARSE_H
#define STALLTOP_CLI_PARSE_H

#include "stalltop/cli/assignments.h"
#include "stalltop/cli/command.h"

/* `argv[0]` is skipped. Stops early at --help or --version. Any failure is bad usage. */
int parse_arguments(const struct command *command, int argc, char *const argv[],
		    struct assignments *typed, struct settings *settings, struct error *err);

/* Refuses settings that the command cannot follow. */
int parse_check(const struct command *command, const struct settings *settings, struct error *err);

#endif
