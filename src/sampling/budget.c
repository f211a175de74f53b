/* The size and the refill rate of the sampling budget. */
#include "stalltop/sampling/budget.h"

#include <math.h>

#include "stalltop/base/clock.h"

/* Of one CPU. Waking up for the samples is not measured, and takes most of the rest of 1%. */
#define REFILL_SHARE 0.007

/* This much can be spent at once, so that the first estimates come soon. */
#define FREE_NS (30.0 * NS_PER_MS)
#define FULL_ALLOWANCE 0.02
#define HALVING_NS (4.0 * NS_PER_MS)

#define RECOVERED_NS (50.0 * NS_PER_MS)
#define RESERVE_NS (90.0 * NS_PER_MS)
/* Opening the timers of 192 CPUs again takes 10 ms, which has to fit between the two. */
#define CAPACITY_NS (115.0 * NS_PER_MS)

void sampling_budget_charge(struct sampling_budget *budget, uint64_t cpu_ns)
{
	budget->spent_ns += (double)cpu_ns;
}

void sampling_budget_refill(struct sampling_budget *budget, uint64_t elapsed_ns)
{
	budget->spent_ns = fmax(budget->spent_ns - REFILL_SHARE * (double)elapsed_ns, 0);
	budget->strained = budget->spent_ns >= (budget->strained ? RECOVERED_NS : RESERVE_NS);
}

double sampling_budget_allowance(const struct sampling_budget *budget)
{
	return FULL_ALLOWANCE * exp2(-fmax(budget->spent_ns - FREE_NS, 0) / HALVING_NS);
}

bool sampling_budget_has_reserve(const struct sampling_budget *budget)
{
	return budget->spent_ns < RESERVE_NS;
}

bool sampling_budget_is_exhausted(const struct sampling_budget *budget)
{
	return budget->spent_ns >= CAPACITY_NS;
}
