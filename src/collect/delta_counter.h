/* A running total, and its gain in this interval. A zeroed one suits a task that has just started.
 */
#ifndef STALLTOP_COLLECT_DELTA_COUNTER_H
#define STALLTOP_COLLECT_DELTA_COUNTER_H

#include <stdint.h>

#include "stalltop/model/value.h"

#define DELTA_UNKNOWN UINT64_MAX

struct delta_counter {
	uint64_t total;
	uint64_t delta;
};

/* A counter without a baseline. Its delta is known again from the second reading. */
static const struct delta_counter delta_counter_unknown = { DELTA_UNKNOWN, DELTA_UNKNOWN };

static inline void delta_counter_advance(struct delta_counter *counter, uint64_t total)
{
	if (counter->total == DELTA_UNKNOWN || total < counter->total)
		counter->delta = DELTA_UNKNOWN;
	else
		counter->delta = total - counter->total;
	counter->total = total;
}

/* Adds a second reading in the same interval. */
static inline void delta_counter_extend(struct delta_counter *counter, uint64_t total)
{
	const uint64_t before = counter->delta;

	delta_counter_advance(counter, total);
	if (counter->delta != DELTA_UNKNOWN)
		counter->delta = before == DELTA_UNKNOWN ? before : before + counter->delta;
}

static inline struct value delta_counter_value(const struct delta_counter *counter, double unit)
{
	return counter->delta == DELTA_UNKNOWN ? value_absent(QUALITY_PENDING)
					       : value_measured((double)counter->delta * unit);
}

#endif
