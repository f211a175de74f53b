/* Options with their values and origins, before the values are parsed. */
#ifndef STALLTOP_CLI_ASSIGNMENTS_H
#define STALLTOP_CLI_ASSIGNMENTS_H

#include "stalltop/cli/option.h"

/* Its strings are borrowed. */
struct assignment {
	const struct option_spec *option;
	const char *value; /* NULL if the option takes none. */
	bool cancels;	   /* It only takes back an earlier value, as --no-tree does. */
	const char *path;  /* NULL for the command line. */
	int line;
	bool for_command; /* It is from [options COMMAND]. */
	bool by_letter;	  /* It was typed in its short form. */
};

/* Starts zeroed. */
struct assignments {
	struct assignment *items;
	size_t count;
};

void assignments_append(struct assignments *list, const struct assignment *added);

/* Both append, and drop what is overridden: the same option from a file, and the options that it
 * replaces. */
void assignments_add(struct assignments *list, const struct assignment *added);
void assignments_add_all(struct assignments *list, const struct assignments *added);

void assignments_remove(struct assignments *list, size_t index);

/* The last one for the option of that name, or NULL. */
const struct assignment *assignments_find(const struct assignments *list, const char *name);

/* Takes the value as a file gives it: an empty one cancels, and a flag has yes or no. */
int assignment_read_value(struct assignment *assignment, const char *value, struct error *err);

/* Puts "--name: " or "path:line: name: " before the message, and returns its code. */
int assignment_blame(const struct assignment *assignment, struct error *err);

void assignments_release(struct assignments *list);

#endif
