/* Gives sites their function names and source lines. Each file is read by a subprocess of its own,
 * because its owner decides what reading it costs. */
#ifndef STALLTOP_SYMBOLS_SYMBOLIZER_H
#define STALLTOP_SYMBOLS_SYMBOLIZER_H

#include "stalltop/profile/tally.h"

/* For all the files of one report. */
#define SYMBOLIZER_LIMIT_S 60

struct symbolizer {
	uint64_t deadline_ns;
	const atomic_bool *cancelled;
};

/* Fills in that part of each site's symbol, and reorders `sites`. No file is read for a site that
 * has it already, nor again after a failure, which the object's `loads` records. */
void symbolizer_resolve(const struct symbolizer *symbolizer, enum symbol_part part,
			struct site **sites, size_t count);

/* Whether a site has no name only because its file was read too recently to be read again. */
bool symbolizer_is_pending(const struct site *site);

/* Why that part of an object's symbols is missing, as a sentence that the caller frees; or NULL. */
char *symbolizer_explain(const struct dso *dso, enum symbol_part part);

#endif
