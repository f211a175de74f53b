/* What surrounds a task and changes the meaning of its figures. Some of it is dear to read, so it
 * is looked up only for the busiest tasks and for the one being inspected. */
#ifndef STALLTOP_COLLECT_GAUGES_H
#define STALLTOP_COLLECT_GAUGES_H

#include "bursts.h"
#include "quota.h"

struct gauges {
	struct quotas quotas;
	struct bursts bursts;
	struct workers *workers;
};

void gauges_init(struct gauges *gauges);

/* Sets the gauges of the snapshot's tasks, and puts the busiest task first. */
void gauges_add(struct gauges *gauges, struct snapshot *snapshot, const struct process_table *table,
		const struct demand *demand);
void gauges_free(struct gauges *gauges);

#endif
