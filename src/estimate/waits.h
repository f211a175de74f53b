/* Decides which observations were waits, and adds them up. */
#ifndef STALLTOP_ESTIMATE_WAITS_H
#define STALLTOP_ESTIMATE_WAITS_H

#include "observation.h"
#include "stalltop/model/machine.h"

/* Data up to `near_bytes` causes no waits, and data past `far_bytes` does. */
struct cache_limits {
	double near_bytes, far_bytes;
};

struct cache_limits cache_limits_of(const struct machine *machine);

/* All but the size are numbers of samples. */
struct waits {
	double low, high;
	double scattered; /* Part of `low`. */
	double data_bytes;
};

/* Sets each observation's `waiting`, and reorders them. */
struct waits waits_judge(struct observation *observations, size_t count, struct cache_limits limits,
			 double resident_bytes);

#endif
