/* From a tally to functions and lines, in order. */
#ifndef STALLTOP_PROFILE_RANKING_H
#define STALLTOP_PROFILE_RANKING_H

#include "stalltop/profile/profiler.h"
#include "stalltop/symbols/symbolizer.h"

struct ranking_terms {
	struct profile_request request;
	enum profile_basis basis;
	/* Time that no sample showed, in samples. It goes to the kernel, as an estimate. */
	double unseen;
	bool kernel_mode;
	double cpu_seconds;
};

struct profile *ranking_make(struct tally *tally, const struct ranking_terms *terms,
			     const struct symbolizer *symbolizer, struct arena *arena);

#endif
