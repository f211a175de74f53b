/* Running mean and deviation, and Welch's t-test. */
#include "stalltop/metric/stats.h"

#include <math.h>

#define INTEGRATION_STEPS 2000

/* Welford's update, which does not lose a small spread in large numbers. */
void stats_add(struct stats *stats, double number)
{
	const double before = (double)stats->count, step = number - stats->mean;

	stats->mean += step / (before + 1);
	if (stats->count++ == 0) {
		stats->min = stats->max = number;
		return;
	}

	const double squares = stats->deviation * stats->deviation * (before - 1);

	stats->deviation = sqrt((squares + step * (number - stats->mean)) / before);
	stats->min = fmin(stats->min, number);
	stats->max = fmax(stats->max, number);
}

/* With t = sqrt(freedom) * cot(x), Student's density is in proportion to sin(x)^(freedom - 1), and
 * the tail beyond t lies between 0 and x. This is that area, by the midpoint rule. */
static double tail_area(double end, double freedom)
{
	const double step = end / INTEGRATION_STEPS;
	double area = 0;

	for (int i = 0; i < INTEGRATION_STEPS; i++)
		area += step * pow(sin((i + 0.5) * step), freedom - 1);
	return area;
}

static double variance_of_mean(const struct stats *stats)
{
	return stats->deviation * stats->deviation / (double)stats->count;
}

struct value stats_p_value(const struct stats *a, const struct stats *b)
{
	if (a->count < 2 || b->count < 2)
		return value_absent(QUALITY_TOO_FEW);

	const double variance = variance_of_mean(a) + variance_of_mean(b);

	if (variance == 0)
		return value_measured(a->mean == b->mean);

	const double share = variance_of_mean(a) / variance;
	const double freedom = 1 / (share * share / (double)(a->count - 1) +
				    (1 - share) * (1 - share) / (double)(b->count - 1));
	const double t = fabs(a->mean - b->mean) / sqrt(variance);
	const double p = tail_area(atan2(sqrt(freedom), t), freedom) / tail_area(M_PI_2, freedom);

	return isfinite(p) ? value_measured(fmin(p, 1)) : value_absent(QUALITY_IMPLAUSIBLE);
}
