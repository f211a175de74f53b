/* Bounds what sampling costs stalltop. It is a token bucket, counted in samples. */
#ifndef STALLTOP_SAMPLING_BUDGET_H
#define STALLTOP_SAMPLING_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

/* A task that nobody has asked about is sampled in bursts of this size. Code with many hot spots
 * needs about this many samples for an estimate. */
#define BURST_SAMPLES 600

/* Starts zeroed, which is full. */
struct sampling_budget {
	double spent;
};

void sampling_budget_refill(struct sampling_budget *budget, uint64_t elapsed_ns);

/* Whether a burst can be paid for. A reserve is kept for those that are `urgent`. */
bool sampling_budget_allows_burst(const struct sampling_budget *budget, bool urgent);
void sampling_budget_charge_burst(struct sampling_budget *budget);

/* Charges for continuous sampling, which the user asked for and which is never refused. It uses up
 * what has been saved, but leaves the reserve and one burst, so that other tasks are not starved.
 */
void sampling_budget_charge(struct sampling_budget *budget, double samples);

#endif
