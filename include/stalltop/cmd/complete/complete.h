/* stalltop complete: what the scripts in completions/ ask for. */
#ifndef STALLTOP_CMD_COMPLETE_COMPLETE_H
#define STALLTOP_CMD_COMPLETE_COMPLETE_H

#include "stalltop/cli/command.h"

#define COMPLETE_COMMAND "complete"

/* After its first word, `argv` has those of the line, up to the one that is being typed. The first
 * line of output says what fits there: "words", "list", "files", "folders", "users", "pids", or
 * "program N" if word N starts a command to run. The first two are followed by candidates, each
 * perhaps with a tab and a description. Returns the exit status. */
int complete_run(const struct command *const *commands, int argc, char *const argv[]);

#endif
