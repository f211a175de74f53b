/* Where tiptop reads a command line otherwise than stalltop does. */
#ifndef STALLTOP_COMPAT_TIPTOP_DIALECT_H
#define STALLTOP_COMPAT_TIPTOP_DIALECT_H

#include "stalltop/cli/assignments.h"

/* The options that invert a value. */
#define TIPTOP_TOGGLES "batch command-lines epoch threads idle kernel sticky timestamp user-column"

struct dialect {
	bool spoken;
	bool patterns;	       /* As in ptiptop, a word that is no option is the value of -p. */
	struct config *config; /* Takes the warnings, and the values that are rewritten. */
};

/* By the program's name, or by --format. It has to be known before the options are read. */
struct dialect dialect_detect(char *const argv[], struct config *config);

/* Makes `given` what tiptop would understand, and drops from `typed` what it replaces. Returns
 * false if nothing is left of it, as when a toggle comes for the second time. */
bool dialect_rewrite(const struct dialect *dialect, struct assignments *typed,
		     struct assignment *given);

/* Once all options are known: -b then means tiptop's layout, and -o does not imply it. */
void dialect_choose_format(struct settings *settings);

/* User mode unless -K, names in their own letter case, and the order of the first column. */
void dialect_adapt_query(const struct settings *settings, struct query *query);

/* How many blocks of rows -n stands for. */
unsigned long dialect_refreshes(const struct settings *settings);

#endif
