/* Decides which observations were waits, and adds them up. */
#ifndef STALLTOP_ESTIMATE_TALLY_H
#define STALLTOP_ESTIMATE_TALLY_H

#include "observation.h"
#include "stalltop/model/machine.h"

/* Data up to `near_bytes` causes no waits, and data past `far_bytes` does. */
struct tiers {
	double near_bytes, far_bytes;
};

struct tiers tiers_of(const struct machine *machine);

/* In samples, apart from the size. */
struct tally {
	double low, high;
	double scattered; /* Part of `low`. */
	double data_bytes;
};

/* Sets each observation's `waiting`, and reorders them. */
struct tally tally_up(struct observation *observations, size_t count, struct tiers tiers,
		      double resident_bytes);

#endif
