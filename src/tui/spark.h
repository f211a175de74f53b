/* A series of values as the heights of a sparkline. Knows nothing of curses. */
#ifndef STALLTOP_TUI_SPARK_H
#define STALLTOP_TUI_SPARK_H

#include <stddef.h>

#include "stalltop/model/value.h"

#define SPARK_LEVELS 8
#define SPARK_GAP (-1)

/* Oldest first. */
struct series {
	const struct value *values;
	const double *seconds; /* How long each lasted. */
	size_t count;
};

/* The least and greatest known values. If there is none, both have the latest reason. */
void series_range(const struct series *series, struct value *low, struct value *high);

/* The height of one of `cells` that share the last `span_s` seconds: its mean, from level 0 for
 * zero to the last level for `ceiling`. SPARK_GAP if nothing is known of that time. */
int spark_level(const struct series *series, double span_s, double ceiling, int cell, int cells);

#endif
