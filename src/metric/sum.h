/* A sum of values, some of which may be absent. */
#ifndef STALLTOP_METRIC_SUM_H
#define STALLTOP_METRIC_SUM_H

#include "definitions.h"

/* A count that covers this share of the time is taken as complete. Clocks disagree by less. */
#define WHOLE_SHARE 0.99

/* Starts zeroed. */
struct sum {
	struct value known; /* Of the members that have a value. */
	bool any_known, any_missing;
	double known_seconds, missing_seconds;
	double known_leader; /* The cycles or instructions of the members that have a value. */
	enum quality reason; /* That of the longest-running member without one. */
	double reason_seconds;
};

void sum_add(struct sum *sum, struct value member, double seconds);
struct value sum_result(const struct sum *sum);

/* The same for arrays of all the catalog's quantities. Each is extrapolated by the count of its
 * group leader, so that its ratio to the leader stays as it was measured. */
void sum_add_quantities(struct sum *sums, const struct catalog *catalog, const struct value *member,
			double seconds);
void sum_quantities(const struct sum *sums, const struct catalog *catalog, struct value *results);

#endif
