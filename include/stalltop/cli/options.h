/* The one table of options. Parsing, ranges and --help all follow from it. */
#ifndef STALLTOP_CLI_OPTIONS_H
#define STALLTOP_CLI_OPTIONS_H

#include "stalltop/cli/settings.h"

/* A command takes whole groups. They are bits, in the order of --help. */
enum option_group {
	OPTIONS_REFRESH = 1 << 0,
	OPTIONS_ROWS = 1 << 1,
	OPTIONS_COLUMNS = 1 << 2,
	OPTIONS_COUNTING = 1 << 3,
	OPTIONS_DOCTOR = 1 << 4,
	OPTIONS_PROBE = 1 << 5,
	OPTIONS_PROFILE = 1 << 6,
	OPTIONS_SIMULATE = 1 << 7,
	OPTIONS_STAT = 1 << 8,
	OPTIONS_DIFF = 1 << 9,
	OPTIONS_EXPLAIN = 1 << 10,
	OPTIONS_RECORD = 1 << 11,
	OPTIONS_REPLAY = 1 << 12,
	OPTIONS_GENERAL = 1 << 13,
};

struct option_spec;

typedef int option_setter(const struct option_spec *option, void *field, const char *value,
			  struct error *err);

struct option_spec {
	const char *name;
	char letter;	      /* 0 if it has no short form. */
	unsigned group;	      /* Or several, if no command takes two of them. */
	const char *argument; /* Its name in --help. NULL if the option takes none. */
	const char *help;
	option_setter *apply;
	size_t offset;			       /* Of the field in struct settings. */
	double min, max;		       /* For a number. */
	const char *(*choice)(unsigned index); /* For an enum: its names, then NULL. */
	bool typed_only;		       /* No file sets it, and it has no --no- form. */
};

const struct option_spec *option_at(size_t index); /* NULL past the end. */

/* The first in those groups with that name, as a file may spell it. NULL if there is none. */
const struct option_spec *option_find(const char *name, unsigned groups);

/* Whether `name` is one of `names`, which are separated by spaces. */
bool option_is_among(const char *name, const char *names);

/* Whether --no-NAME takes it back. */
bool option_can_be_negated(const struct option_spec *option);

/* Bit n stands for choice n, and is set if a command that prints `formats` takes it. */
unsigned option_choices(const struct option_spec *option, unsigned formats);

/* `value` is NULL if the option takes none, and must outlive `settings`. The message in `err`
 * leaves it to the caller to say where the option came from. */
int option_apply(const struct option_spec *option, struct settings *settings, const char *value,
		 struct error *err);

void options_write_help(FILE *out, unsigned groups, unsigned formats);

#endif
