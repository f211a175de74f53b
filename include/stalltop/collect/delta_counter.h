/* A running total, and how far it moved in this interval. Zeroed, it suits a task just born. */
#ifndef STALLTOP_COLLECT_DELTA_COUNTER_H
#define STALLTOP_COLLECT_DELTA_COUNTER_H

#include <stdint.h>

#include "stalltop/model/value.h"

#define ODOMETER_UNKNOWN UINT64_MAX

struct odometer {
	uint64_t total;
	uint64_t delta;
};

static inline void odometer_forget(struct odometer *odometer)
{
	odometer->total = odometer->delta = ODOMETER_UNKNOWN;
}

static inline void odometer_advance(struct odometer *odometer, uint64_t total)
{
	if (odometer->total == ODOMETER_UNKNOWN || total < odometer->total)
		odometer->delta = ODOMETER_UNKNOWN;
	else
		odometer->delta = total - odometer->total;
	odometer->total = total;
}

/* For a second reading in the same interval. */
static inline void odometer_extend(struct odometer *odometer, uint64_t total)
{
	const uint64_t before = odometer->delta;

	odometer_advance(odometer, total);
	if (odometer->delta != ODOMETER_UNKNOWN)
		odometer->delta = before == ODOMETER_UNKNOWN ? before : before + odometer->delta;
}

static inline struct value odometer_value(const struct odometer *odometer, double unit)
{
	return odometer->delta == ODOMETER_UNKNOWN ? value_absent(QUALITY_PENDING)
						   : value_measured((double)odometer->delta * unit);
}

#endif
