/* The size and the refill rate of the sampling budget. */
#include <math.h>

#include "stalltop/base/clock.h"
#include "stalltop/sampling/sampler.h"

/* Enough for the 16 busiest tasks at once. */
#define CAPACITY (16.0 * BURST_SAMPLES)
#define RESERVE (8.0 * BURST_SAMPLES)

/* This rate costs stalltop under half a per cent of a CPU. */
#define SAMPLES_PER_S 350

void sampling_budget_refill(struct sampling_budget *budget, uint64_t elapsed_ns)
{
	budget->spent = fmax(budget->spent - SAMPLES_PER_S * ns_to_seconds(elapsed_ns), 0);
}

bool sampling_budget_allows_burst(const struct sampling_budget *budget, bool urgent)
{
	return budget->spent + BURST_SAMPLES <= CAPACITY - (urgent ? 0 : RESERVE);
}

void sampling_budget_charge_burst(struct sampling_budget *budget)
{
	budget->spent += BURST_SAMPLES;
}

void sampling_budget_charge(struct sampling_budget *budget, double samples)
{
	const double most = CAPACITY - RESERVE - BURST_SAMPLES;

	budget->spent = fmax(budget->spent, fmin(budget->spent + samples, most));
}
