/* What surrounds a task and changes the meaning of its figures. Some of it is dear to read, so it
 * is looked up only for the busiest tasks and for the one being inspected. */
#ifndef STALLTOP_COLLECT_GAUGES_H
#define STALLTOP_COLLECT_GAUGES_H

#include "bursts.h"
#include "quota.h"

struct circumstances {
	struct quotas quotas;
	struct bursts bursts;
	struct workers *workers;
};

void circumstances_init(struct circumstances *circumstances);

/* Sets the figures from FIGURE_FIRST_CIRCUMSTANCE on, for every task of the snapshot, and puts the
 * busiest first. */
void circumstances_add(struct circumstances *circumstances, struct snapshot *snapshot,
		       const struct census *census, const struct demand *demand);
void circumstances_free(struct circumstances *circumstances);

#endif
