/* The recent past of the rows that someone may want to look at. */
#ifndef STALLTOP_ANALYSIS_HISTORY_H
#define STALLTOP_ANALYSIS_HISTORY_H

#include "stalltop/analysis/row_store.h"

#define MAX_TRAILS 32

/* Starts zeroed. */
struct trails {
	struct trail *list[MAX_TRAILS];
	size_t count;
};

/* Once for each snapshot. Each of `wanted`, most important first, gets a trail if it has none. */
void trails_advance(struct trails *trails, const struct row_store *store,
		    const struct row_source *const *wanted, size_t wanted_count);

/* A row without a trail has its last interval. */
void trails_get(const struct trails *trails, const struct row_store *store,
		const struct row_source *source, struct trend *trend);
void trails_release(struct trails *trails);

#endif
