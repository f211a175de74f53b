/* Stage two: further groups on the hottest threads of a few tasks. They compete with the always-on
 * group for the PMU, so they are enabled only for the last part of each interval. */
#ifndef STALLTOP_COLLECT_DRILLDOWN_H
#define STALLTOP_COLLECT_DRILLDOWN_H

#include "stalltop/collect/process_table.h"

/* Starts zeroed. */
struct closeups {
	struct closeup *list;
	size_t count;
};

/* Chooses the tasks from the demand and the last scan, and starts counting. */
void closeups_begin(struct closeups *closeups, const struct census *census,
		    const struct demand *demand, const struct meter_kit *kit, size_t descriptors);

/* Stops counting. The groups stay open, since the same ones are likely to be wanted again. */
void closeups_end(struct closeups *closeups);

/* Adds what was counted for one task before the last closeups_end(). */
void closeups_tally(const struct closeups *closeups, const struct task_id *task,
		    struct tally *tally);

void closeups_free(struct closeups *closeups); /* Leaves them ready for use. */

#endif
