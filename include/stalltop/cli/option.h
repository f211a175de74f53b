/* An option is one row of a table. Parsing, --help, completion, configuration files and
 * --dump-config all follow from the row. */
#ifndef STALLTOP_CLI_OPTION_H
#define STALLTOP_CLI_OPTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "stalltop/base/error.h"

#define OPTION_ALL_CHOICES (~0U)

/* For a row: the member of `type` that the option fills, and the parser that fills it. */
#define OPTION_FIELD(type, member, parser) .parse = (parser), .offset = offsetof(type, member)

struct invocation;
struct option_spec;

/* `value` is NULL for an option that takes none, and outlives `field`. The message in `err` does
 * not name the option: the caller adds where it came from. */
typedef int option_parser(const struct option_spec *option, void *field, const char *value,
			  struct error *err);

/* Where an option can be set. [options COMMAND] can set those of the first three kinds. */
enum option_scope {
	/* Plain [options] sets it for the commands that show a table. It sets it for another
	 * command only if the live table has no option of that name. */
	OPTION_USUAL,
	OPTION_LIVE_TABLE,    /* Plain [options] sets it for the live table alone. */
	OPTION_EVERY_COMMAND, /* Plain [options] sets it for every command that has it. */
	OPTION_COMMAND_LINE,  /* No file can set it. It has no --no- form, and is not dumped. */
};

/* What the shell offers as the value. */
enum option_completion {
	COMPLETE_CHOICES,
	COMPLETE_FILES, /* In a configuration file, such a value may start with "~/". */
	COMPLETE_FOLDERS,
	COMPLETE_USERS,
	COMPLETE_PIDS, /* Or the names of processes, once the word is no number. */
	COMPLETE_CGROUPS,
	COMPLETE_COLUMN,
	COMPLETE_COLUMNS,
	COMPLETE_SCREENS,
	COMPLETE_THEMES,
	COMPLETE_EVENTS,
};

/* A table of options ends with a zeroed row. */
struct option_spec {
	const char *name;
	char letter;	      /* 0 if it has no short form. */
	const char *argument; /* What --help calls the value. NULL if the option takes none. */
	const char *help;     /* NULL keeps the option out of --help and the completions. */
	option_parser *parse; /* NULL if there is no field to fill. */
	size_t offset;
	const char *preset;		       /* The value that holds unless another is given. */
	double min, max;		       /* The range of a number. */
	const char *(*choice)(unsigned index); /* The names of an enum's members, then NULL. */
	enum option_scope scope;
	enum option_completion completion;
	bool is_list;	  /* It may be repeated, which is like joining the values with commas. */
	bool accumulates; /* It adds to what an earlier file gave, and does not replace that. */
	bool is_final;	  /* The rest of the command line is not read. */
	/* It conflicts with these options, so it drops the values that earlier files gave them. */
	const char *replaces[2];
	/* A file applies to every run, so its value is ignored in a run for which this is false. */
	bool (*suits)(const struct invocation *call);
};

/* The options that fill one struct, as a command takes them. */
struct option_group {
	const char *heading; /* For --help. NULL continues the group before. */
	const struct option_spec *options;
	size_t offset; /* Of that struct within the command's own. */
};

option_parser option_parse_flag;   /* bool */
option_parser option_parse_text;   /* const char * */
option_parser option_parse_count;  /* unsigned long, from `min` to `max` */
option_parser option_parse_number; /* double, from `min` to `max` */
option_parser option_parse_choice; /* An enum, by `choice` */

bool option_is_configurable(const struct option_spec *option); /* A file can set it. */
bool option_can_be_negated(const struct option_spec *option);  /* It has a --no-NAME form. */

/* Returns whether `other` is among the options that `option` replaces. */
bool option_replaces(const struct option_spec *option, const struct option_spec *other);

/* Writes the option's entry in --help. Choice n is listed if bit n of `choices` is set. */
void option_write_help(FILE *out, const struct option_spec *option, unsigned choices);

/* An option with its unparsed value and its origin. Its strings are borrowed. */
struct assignment {
	const struct option_spec *option;
	const char *value; /* NULL if the option takes none. */
	bool cancels;	   /* It only cancels an earlier value, as --no-tree does. */
	const char *path;  /* NULL for the command line. */
	int line;
	bool for_command; /* It is from [options COMMAND]. */
	bool by_letter;	  /* It was typed in its short form. */
};

/* Takes the value as a file gives it: an empty one cancels, and a flag has yes or no. */
int assignment_read_value(struct assignment *assignment, const char *value, struct error *err);

/* Puts "--name: " or "path:line: name: " before the message, and returns its code. */
int assignment_blame(const struct assignment *assignment, struct error *err);

/* Starts zeroed, and grows by ARRAY_PUSH(). */
struct assignments {
	struct assignment *items;
	size_t count;
};

/* Both append, and drop what the new assignment overrides: the same option from a file, and the
 * options that it replaces. */
void assignments_add(struct assignments *list, const struct assignment *added);
void assignments_add_all(struct assignments *list, const struct assignments *added);

/* Returns the last assignment to the option of that name, or NULL. */
const struct assignment *assignments_find(const struct assignments *list, const char *name);
void assignments_remove(struct assignments *list, size_t index);
void assignments_release(struct assignments *list);

#endif
