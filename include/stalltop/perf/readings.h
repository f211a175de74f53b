/* What the counters of one task or CPU gave in one interval. */
#ifndef STALLTOP_PERF_READINGS_H
#define STALLTOP_PERF_READINGS_H

#include "stalltop/model/snapshot.h"

/* Starts zeroed. The owner frees `list`. */
struct readings {
	struct reading *list;
	size_t count;
	uint64_t enabled_ns, running_ns; /* Of the always-on groups. */
};

/* Adds the times and counts of `more` to `sum`. */
void reading_accumulate(struct reading *sum, const struct reading *more);

/* Ignores a reading whose group was never enabled. Readings of one group are merged if they need
 * no scaling; any other stays apart, because it has to be scaled by its own times. */
void readings_add(struct readings *readings, const struct reading *reading);

/* Adds each reading of `more`, but not its times. */
void readings_add_all(struct readings *readings, const struct readings *more);

/* The sum of the readings of one group, unscaled. All is 0 if there are none. */
struct reading readings_sum(const struct readings *readings, size_t group);

#endif
