/* How repeated measurements scatter, and whether two sets of them differ. */
#ifndef STALLTOP_METRIC_STATS_H
#define STALLTOP_METRIC_STATS_H

#include <stddef.h>

#include "stalltop/model/value.h"

/* Starts zeroed. */
struct stats {
	size_t count;
	double mean;
	double deviation; /* The sample's standard deviation. 0 for fewer than two. */
	double min, max;
};

void stats_add(struct stats *stats, double number);

/* Welch's t-test, two-sided: returns the p-value for the hypothesis that the means are equal.
 * It is absent unless each set has at least two measurements. */
struct value stats_p_value(const struct stats *a, const struct stats *b);

#endif
