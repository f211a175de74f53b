/* The rows that get a closer look: the busiest, whatever their IPC, and those the user points at.
 */
#ifndef STALLTOP_ANALYSIS_FOCUS_H
#define STALLTOP_ANALYSIS_FOCUS_H

#include "stalltop/analysis/row_store.h"

#define FOCUS_BUSIEST 16

struct focus_list {
	const struct row_source *sources[FOCUS_BUSIEST + 2]; /* Most important first. */
	size_t count;
};

struct focus_list focus_choose(const struct row_store *store, const struct query *query);

/* Asks for the sets that each row's latest figures point to. */
void focus_demand(const struct row_store *store, const struct query *query, struct demand *demand);

#endif
