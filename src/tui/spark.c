/* Scales a series of values to the levels of a sparkline. */
#include "spark.h"

#include <math.h>

/* Less of a cell than this is a rounding error, and must not close a gap. */
#define MIN_OVERLAP 1e-6

void spark_range(const struct spark_series *series, struct value *low, struct value *high)
{
	*low = *high = value_absent(QUALITY_PENDING);
	for (size_t i = 0; i < series->count; i++) {
		const struct value value = series->values[i];

		if (!value_known(*low))
			*low = *high = value;
		else if (value_known(value) && value.number < low->number)
			*low = value;
		else if (value_known(value) && value.number > high->number)
			*high = value;
	}
}

int spark_level(const struct spark_series *series, double span_s, double ceiling, int cell,
		int cells)
{
	/* Times are ages: they grow towards the past. */
	const double cell_s = span_s / cells;
	const double cell_end = (cells - 1 - cell) * cell_s;
	double point_end = 0;
	double sum = 0;
	double known_s = 0;

	for (size_t i = series->count; i-- > 0;) {
		const double point_start = point_end + series->seconds[i];
		const double overlap =
			fmin(point_start, cell_end + cell_s) - fmax(point_end, cell_end);

		if (overlap > MIN_OVERLAP * cell_s && value_known(series->values[i])) {
			sum += overlap * series->values[i].number;
			known_s += overlap;
		}
		point_end = point_start;
	}
	if (known_s == 0)
		return SPARK_GAP;
	if (ceiling <= 0)
		return 0;
	return (int)lround(fmin(fmax(sum / known_s / ceiling, 0), 1) * (SPARK_LEVELS - 1));
}
