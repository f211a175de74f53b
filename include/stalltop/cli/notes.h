/* What a reader of a table must know, where its format has no place for it. */
#ifndef STALLTOP_CLI_NOTES_H
#define STALLTOP_CLI_NOTES_H

#include "stalltop/export/output.h"

/* Starts zeroed. */
struct notes_given {
	bool partial, sort, keys;
};

/* Call it for each table. It prints each note on stderr once. */
void notes_print(struct notes_given *given, const struct output_ops *ops,
		 const struct table *table);

#endif
