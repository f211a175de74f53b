/* Recognises sequential access, which the prefetcher may keep up with however large the data is. */
#ifndef STALLTOP_ESTIMATE_SWEEP_H
#define STALLTOP_ESTIMATE_SWEEP_H

#include "observation.h"

struct sweep {
	bool sequential;
	double low, high; /* The part of the samples that were waiting, if the data is large. */
};

/* `run` is the observations of one stream, ordered by thread and then by time. */
struct sweep sweep_judge(const struct observation *run, size_t count);

#endif
