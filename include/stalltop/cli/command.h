/* The commands. Each is one file, and one line in the table of command.c. */
#ifndef STALLTOP_CLI_COMMAND_H
#define STALLTOP_CLI_COMMAND_H

#include "stalltop/cli/options.h"

struct command {
	const char *name; /* NULL for the live table, which needs none. */
	const char *usage;
	const char *summary;
	unsigned option_groups;
	unsigned formats;			     /* Bit n stands for output format n. */
	bool launches;				     /* Whether it takes a program after "--". */
	unsigned max_inputs;			     /* How many files it takes as arguments. */
	int (*run)(const struct settings *settings); /* Returns the exit status. */
};

extern const struct command live_command, doctor_command, profile_command, probe_command;
extern const struct command explain_command, simulate_command;
extern const struct command record_command, replay_command;
extern const struct command stat_command, diff_command;

/* The live table if `word`, which may be NULL, names no other. */
const struct command *command_find(const char *word);

const struct command *command_at(size_t index); /* The live table is first. NULL past the end. */

/* Says what is wrong with a word that no option accounts for. */
int command_refuse_operand(const struct command *command, const char *word, struct error *err);

void command_write_help(FILE *out, const struct command *command);

#endif
