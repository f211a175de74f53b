/* One run of a command: its arguments, its configuration, and the options that result. */
#ifndef STALLTOP_CLI_INVOCATION_H
#define STALLTOP_CLI_INVOCATION_H

#include "stalltop/cli/config.h"
#include "stalltop/cli/option.h"
#include "stalltop/export/output.h"

#define INVOCATION_MAX_INPUTS 2

struct command;

/* Starts zeroed, apart from the first two members. Its strings are borrowed. */
struct invocation {
	const struct command *const *commands; /* All that there are: see command_find(). */
	const struct command *command;

	const char *inputs[INVOCATION_MAX_INPUTS]; /* The files that were named. */
	unsigned input_count;
	char *const *program; /* What follows "--", or NULL. */

	void *options; /* The command's own struct, filled by its groups of options. */

	/* These are filled by `invocation_options`. */
	enum output_format format;
	const char *output_path, *config_path;
	bool no_config, dump_config, help, features, version;

	struct config config;	  /* Its catalog and themes are loaded before the command runs. */
	struct assignments typed; /* The command line, in order. */
	struct assignments configured; /* What the configuration gives this command. */
	struct assignments chosen;     /* Those of both that took effect. */
};

/* The general options, which every command takes. */
extern const struct option_spec invocation_options[];

/* The steps of a start, in order. A failure of any of them is bad usage. */

/* Fills `typed`, `inputs` and `program`, and checks no value. `argv[0]` is skipped. A word that is
 * no option is taken as a value of `operand_option`, unless that is NULL. */
int invocation_parse(struct invocation *call, int argc, char *const argv[],
		     const struct option_spec *operand_option, struct error *err);

/* Fills the options from the command line alone, which says what files to read. */
int invocation_apply_typed(struct invocation *call, struct error *err);

/* Adds the configuration files to `config`. */
int invocation_read_files(struct invocation *call, struct error *err);

/* Fills `configured` from the layers of `config`. */
int invocation_read_options(struct invocation *call, struct error *err);

/* Fills `chosen` and the options afresh, from `configured` with `typed` laid over it. */
int invocation_resolve(struct invocation *call, struct error *err);

/* Sets one of the command's options as if a file had. The value must be valid. */
void invocation_imply(struct invocation *call, const char *name, const char *value);

/* Refuses what the command cannot do, lets it prepare, and loads the catalog and the themes. */
int invocation_prepare(struct invocation *call, struct error *err);

void invocation_release(struct invocation *call);

/* What set the option of that name. NULL if nothing did, or if it was taken back. */
const struct assignment *invocation_find(const struct invocation *call, const char *name);

/* Puts where that option was set before the message, and returns the error's code. */
int invocation_blame(const struct invocation *call, const char *name, struct error *err);

/* The same, but only if a file set it. This is for a message that is clear enough to somebody who
 * has just typed the option. */
int invocation_blame_file(const struct invocation *call, const char *name, struct error *err);

/* For the `suits` of an option. */
bool invocation_has_program(const struct invocation *call);
bool invocation_has_no_program(const struct invocation *call);

/* Adds what [options COMMAND] says, or for the live table what [options] says. That may include
 * options of other commands. It fails on a mistake in the name of any section or key. */
int sections_read(struct invocation *call, const struct command *command, struct assignments *list,
		  struct error *err);

/* Returns the exit status. */
int dump_print(struct invocation *call);

#endif
