/* Scales a series of values to the levels of a sparkline. It does not use curses. */
#ifndef STALLTOP_TUI_SPARK_H
#define STALLTOP_TUI_SPARK_H

#include <stddef.h>

#include "stalltop/model/value.h"

#define SPARK_LEVELS 8
#define SPARK_GAP (-1)

/* Oldest first. */
struct spark_series {
	const struct value *values;
	const double *seconds; /* How long each lasted. */
	size_t count;
};

/* Finds the least and greatest known values. If none is known, both get the latest value. */
void spark_range(const struct spark_series *series, struct value *low, struct value *high);

/* Divides the last `span_s` seconds into `cells`, and returns the level of one cell's mean: 0 for
 * zero, and the highest for `ceiling`. Returns SPARK_GAP if no value is known for that time. */
int spark_level(const struct spark_series *series, double span_s, double ceiling, int cell,
		int cells);

#endif
