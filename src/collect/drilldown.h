/* The drill-down: multiplexed groups on the hottest threads of a few tasks. They compete with the
 * always-on group for the PMU, so they are enabled only for the last part of each interval. */
#ifndef STALLTOP_COLLECT_DRILLDOWN_H
#define STALLTOP_COLLECT_DRILLDOWN_H

#include "process_table.h"

/* Starts zeroed. */
struct drilldowns {
	struct drilldown *list;
	size_t count;
};

/* Chooses the tasks from the demand and the last scan, and starts counting. */
void drilldowns_begin(struct drilldowns *drilldowns, const struct refresh *refresh,
		      const struct group_spec *spec, size_t descriptors);

/* Stops counting. The groups stay open, since the same ones are likely to be wanted again. */
void drilldowns_end(struct drilldowns *drilldowns);

/* Adds what was counted for one task before the last drilldowns_end(). */
void drilldowns_add_readings(const struct drilldowns *drilldowns, const struct task_id *task,
			     struct readings *readings);

void drilldowns_free(struct drilldowns *drilldowns); /* Leaves them empty and reusable. */

#endif
