/* A command. Each is a folder, src/cmd/NAME/, that defines `const struct command NAME_command`.
 * The build finds the folder, so nothing else names the command. */
#ifndef STALLTOP_CLI_COMMAND_H
#define STALLTOP_CLI_COMMAND_H

#include "stalltop/cli/invocation.h"

#define COMMAND_MAX_GROUPS 16

struct command {
	const char *name; /* NULL for the live table, which runs if no command is named. */
	const char *usage;
	const char *summary;
	/* Its options, and the size of the struct that they fill. Every command also takes
	 * `invocation_options`. */
	struct option_group groups[COMMAND_MAX_GROUPS];
	size_t options_size;
	bool formats[OUTPUT_FORMAT_COUNT]; /* Those that it can print. */
	bool launches;			   /* It takes a program after "--". */
	bool shows_table;		   /* The table's settings in [options] hold for it too. */
	unsigned max_inputs;		   /* How many files it takes as arguments. */
	/* Refuses options that contradict each other, even for --dump-config. It runs before the
	 * catalog is loaded, so it can add definitions. May be NULL. */
	int (*prepare)(struct invocation *call, struct error *err);
	int (*run)(const struct invocation *call); /* Returns the exit status. */
};

/* In a list of commands, the live table comes first and NULL last. Returns the live table unless
 * `word`, which may be NULL, names another. */
const struct command *command_find(const struct command *const *commands, const char *word);

/* Adds another program's options to the live table. They must not fill any field. */
void command_register_compat(const struct option_spec *options);

/* Returns the command's options and then the general ones, or NULL past the end. */
const struct option_spec *command_option(const struct command *command, size_t index);

/* Returns NULL if the command has no such option. The name may be spelt as in a file. */
const struct option_spec *command_find_option(const struct command *command, const char *name);

/* Returns a mask in which bit n is set if the command takes choice n of the option. */
unsigned command_choices(const struct command *command, const struct option_spec *option);

/* Writes the help of the command. That of the live table also lists the other commands. */
void command_write_help(FILE *out, const struct invocation *call);

#endif
