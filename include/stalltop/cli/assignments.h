/* Options with their values and origins, as they stand before they are applied. */
#ifndef STALLTOP_CLI_ASSIGNMENTS_H
#define STALLTOP_CLI_ASSIGNMENTS_H

#include "stalltop/cli/options.h"

/* Its strings are borrowed. */
struct assignment {
	const struct option_spec *option;
	const char *value; /* NULL if the option takes none. */
	bool cancels;	   /* It only takes back what came before, as --no-tree does. */
	const char *path;  /* NULL for the command line. */
	int line;
	bool for_command; /* From [options COMMAND]. */
};

/* Starts zeroed. */
struct assignments {
	struct assignment *items;
	size_t count;
};

/* Drops what the new one overrides: the same option from a file, and from another origin its
 * rival, as --screen is to --columns. Only events add up. */
void assignments_add(struct assignments *list, const struct assignment *added);
void assignments_add_all(struct assignments *list, const struct assignments *added);

/* `names` are separated by spaces. What the command line gave stays. */
void assignments_drop_configured(struct assignments *list, const char *names);

/* The last one for that option, or NULL. */
const struct assignment *assignments_find(const struct assignments *list, const char *name);
bool assignments_have_rival(const struct assignments *list, const char *name);

/* The last one by which a file sets one of `names`, or NULL. */
const struct assignment *assignments_find_configured(const struct assignments *list,
						     const char *names);

int assignments_apply(const struct assignments *list, struct settings *settings, struct error *err);

/* Takes the value as a file gives it: an empty one cancels, and a flag has yes or no. */
int assignment_read_value(struct assignment *assignment, const char *value, struct error *err);

/* Puts "--name: " before the message, or "path:line: name: ". */
int assignment_blame(const struct assignment *assignment, struct error *err);

void assignments_release(struct assignments *list);

#endif
