/* The list of commands, which the build generates from the folders of src/cmd/. */
#ifndef STALLTOP_CMD_COMMANDS_H
#define STALLTOP_CMD_COMMANDS_H

#include "stalltop/cli/command.h"

/* The live table, then the others in alphabetical order, then NULL. */
extern const struct command *const all_commands[];

#endif
