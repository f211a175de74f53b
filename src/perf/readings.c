/* Collects and adds up the readings of counter groups. */
#include "stalltop/perf/readings.h"

static bool needs_scaling(const struct reading *reading)
{
	return reading->running_ns != reading->enabled_ns;
}

void reading_accumulate(struct reading *sum, const struct reading *more)
{
	sum->enabled_ns += more->enabled_ns;
	sum->running_ns += more->running_ns;
	for (size_t event = 0; event < GROUP_MAX_EVENTS; event++)
		sum->counts[event] += more->counts[event];
}

void readings_add(struct readings *readings, const struct reading *reading)
{
	if (reading->enabled_ns == 0)
		return;

	for (size_t i = 0; i < readings->count && !needs_scaling(reading); i++) {
		struct reading *sum = &readings->list[i];

		if (sum->group == reading->group && !needs_scaling(sum)) {
			reading_accumulate(sum, reading);
			return;
		}
	}
	*ARRAY_PUSH(readings->list, readings->count) = *reading;
}

void readings_add_all(struct readings *readings, const struct readings *more)
{
	for (size_t i = 0; i < more->count; i++)
		readings_add(readings, &more->list[i]);
}

struct reading readings_sum(const struct readings *readings, size_t group)
{
	struct reading sum = { .group = (unsigned)group };

	for (size_t i = 0; i < readings->count; i++)
		if (readings->list[i].group == group)
			reading_accumulate(&sum, &readings->list[i]);
	return sum;
}
