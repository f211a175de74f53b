/* The gauges that help to explain a task's counts, such as its CPU quota. Some are slow to read,
 * so those are read only for the busiest tasks and for the one being inspected. */
#ifndef STALLTOP_COLLECT_GAUGES_H
#define STALLTOP_COLLECT_GAUGES_H

#include "bursts.h"
#include "cgroups.h"

struct gauges {
	struct cgroup_watch cgroups;
	struct bursts bursts;
	struct workers *workers;
};

void gauges_init(struct gauges *gauges);

/* Call it as an interval begins. */
void gauges_begin(struct gauges *gauges, const struct process_table *table,
		  const struct demand *demand, uint64_t now_ns);

/* Sets the gauges of the snapshot's tasks, which have to be busiest first, and adds its cgroups. */
void gauges_add(struct gauges *gauges, struct snapshot *snapshot, struct process_table *table,
		const struct demand *demand, uint64_t now_ns);
void gauges_free(struct gauges *gauges);

#endif
