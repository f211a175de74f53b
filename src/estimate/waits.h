/* Decides which of a program's observations were waits. */
#ifndef STALLTOP_ESTIMATE_WAITS_H
#define STALLTOP_ESTIMATE_WAITS_H

#include "stalltop/base/memory.h"
#include "stalltop/estimate/observer.h"

#define LINE_BYTES 64

static inline bool observation_has_address(const struct observation *observation)
{
	return observation->evidence >= EVIDENCE_EXACT;
}

/* Sets `footprint_bytes` and `unsized` in each of these that has an address. Returns the number of
 * processes with private addresses, or 1 if there is none. */
size_t footprint_measure(struct observation *const *observations, size_t count, double l2_bytes);

/* If those of these that are scattered use few lines in each page, returns how many small pages
 * they use. Otherwise, or if too few pages were sampled twice to tell, returns 0. */
double pages_if_sparse(struct observation *const *observations, size_t count);

/* Fills in the results of each observation's sample. */
void waits_judge(const struct observations *observations, const struct machine *machine);

#endif
