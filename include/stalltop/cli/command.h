/* A command, and one run of it. Each command is a folder, src/cmd/NAME/, that defines
 * `const struct command NAME_command`. The build finds the folder, so nothing else names it. */
#ifndef STALLTOP_CLI_COMMAND_H
#define STALLTOP_CLI_COMMAND_H

#include "stalltop/cli/config.h"
#include "stalltop/cli/option.h"
#include "stalltop/export/output.h"

#define INVOCATION_MAX_INPUTS 2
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

/* How the live table behaves when it stands in for another program. No option sets these. */
struct compat_rules {
	bool exact_names;	     /* -p and -w match as the filter's `exact` describes. */
	bool user_mode;		     /* Kernel mode is counted only with -K. */
	bool sorts_by_first_figure;  /* Without --sort, the first column of figures is sorted. */
	bool own_screens_first;	     /* The user's screens come before the built-in ones. */
	bool child_alone;	     /* A command is shown even when idle, without descendants. */
	bool hides_child_status;     /* The exit status of a command is not passed on. */
	unsigned long first_refresh; /* Refreshes before this one count for -n, but never run. */
};

/* Starts zeroed, apart from the first two members. Its strings are borrowed. */
struct invocation {
	const struct command *const *commands; /* All of them, as for command_find(). */
	const struct command *command;

	const char *inputs[INVOCATION_MAX_INPUTS]; /* The files that were named. */
	unsigned input_count;
	char *const *program; /* What follows "--", or NULL. */

	void *options; /* The command's own struct, filled by its groups of options. */
	struct compat_rules compat;

	/* These are filled by `invocation_options`. */
	enum output_format format;
	const char *output_path, *config_path;
	bool no_config, dump_config, help, features, version;

	struct config config;	  /* Its catalog and themes are loaded before the command runs. */
	struct assignments typed; /* The command line, in order. */
	struct assignments configured; /* What the configuration gives this command. */
	struct assignments chosen;     /* Those of both lists that took effect. */
};

/* The general options, which every command takes. */
extern const struct option_spec invocation_options[];

/* The steps of start-up follow, in order. A failure of any of them is a usage error. */

/* Fills `typed`, `inputs` and `program` from main()'s arguments, without checking any value. A word
 * that is not an option is taken as a value of `operand_option`, unless that is NULL. */
int invocation_parse(struct invocation *call, int argc, char *const argv[],
		     const struct option_spec *operand_option, struct error *err);

/* Fills the options from the command line alone, which says what files to read. */
int invocation_apply_typed(struct invocation *call, struct error *err);

/* Fills `configured` from the layers of `config`. */
int invocation_read_options(struct invocation *call, struct error *err);

/* Fills `chosen` and the options afresh, from `configured` overridden by `typed`. */
int invocation_resolve(struct invocation *call, struct error *err);

/* Refuses what the command cannot do, calls its `prepare`, and loads the catalog and the themes. */
int invocation_prepare(struct invocation *call, struct error *err);

/* Prints the configuration and the command line as one file. Returns the exit status. */
int invocation_dump(struct invocation *call);

void invocation_release(struct invocation *call);

/* Adds to `list` what [options COMMAND] says. For the live table that is plain [options], which may
 * name options of other commands too. Fails on a mistaken name in any such section. */
int invocation_read_section(struct invocation *call, const struct command *command,
			    struct assignments *list, struct error *err);

/* Returns what set the option of that name, or NULL if it is not set. */
const struct assignment *invocation_find(const struct invocation *call, const char *name);

/* Both put the place where that option was set before the message, and return the error's code. The
 * second does so only for a file, as some messages are clear to somebody who has just typed it. */
int invocation_blame(const struct invocation *call, const char *name, struct error *err);
int invocation_blame_file(const struct invocation *call, const char *name, struct error *err);

/* For the `suits` of an option. */
bool invocation_has_program(const struct invocation *call);
bool invocation_has_no_program(const struct invocation *call);

#endif
