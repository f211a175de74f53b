/* Each row's counts since it was first counted. They outlast the intervals in which it is idle. */
#ifndef STALLTOP_ANALYSIS_CUMULATIVES_H
#define STALLTOP_ANALYSIS_CUMULATIVES_H

#include "stalltop/metric/counts.h"

struct row_source;

/* Starts zeroed. */
struct cumulatives {
	struct cumulative_entry *entries; /* By ID. */
	size_t count;
};

/* Gives each of `sources`, which are sorted by ID, its totals in `arena`. Call it once for each
 * interval. It does nothing unless some formula uses total(). */
void cumulatives_advance(struct cumulatives *cumulatives, const struct model *model,
			 struct row_source *sources, size_t count, struct arena *arena);
void cumulatives_clear(struct cumulatives *cumulatives);

#endif
