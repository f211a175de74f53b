/* Estimates how much data a few hundred sampled addresses stand for. */
#ifndef STALLTOP_ESTIMATE_FOOTPRINT_H
#define STALLTOP_ESTIMATE_FOOTPRINT_H

#include "observation.h"

/* Sets `footprint_bytes` wherever there is an address, and reorders the observations. Returns the
 * size of the data in use. No result exceeds `resident_bytes`. */
double footprint_measure(struct observation *observations, size_t count, double resident_bytes);

#endif
