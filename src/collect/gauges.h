/* The gauges that help to explain a task's counts: its CPU quota and throttling, its share of huge
 * pages, and its peak CPU use. The slow ones are read only for the busiest and inspected tasks. */
#ifndef STALLTOP_COLLECT_GAUGES_H
#define STALLTOP_COLLECT_GAUGES_H

#include "task_limits.h"

/* Peak CPU use is measured over spans of this length, since the average hides short bursts. */
#define PEAK_TICK_NS (100 * NS_PER_MS)

/* Starts zeroed, apart from `workers`. */
struct gauges {
	struct workers *workers;
	struct peak *peaks; /* Of the tasks that are watched in this interval: usually none. */
	size_t peak_count;
	struct task_limits limits;
};

/* Call it as an interval begins. */
void gauges_begin(struct gauges *gauges, const struct refresh *refresh);

/* Call it every PEAK_TICK_NS while `peak_count` is not 0, and at the end of the interval. */
void gauges_tick(struct gauges *gauges);

/* Sets the gauges of the snapshot's tasks, which must be busiest first, and adds its cgroups. */
void gauges_add(struct gauges *gauges, const struct refresh *refresh);
void gauges_free(struct gauges *gauges);

#endif
