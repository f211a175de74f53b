/* Groups a histogram by function and by source line, and ranks the groups. */
#ifndef STALLTOP_PROFILE_RANKING_H
#define STALLTOP_PROFILE_RANKING_H

#include "stalltop/profile/profiler.h"
#include "tracker.h"

struct ranking_options {
	struct profile_request request;
	enum profile_basis basis;
	bool kernel_mode;
	double cpu_seconds;
	const atomic_bool *cancelled; /* Once it is set, no more symbols are loaded. */
};

/* Loads the symbols that it needs, which can take long. The result lives in `arena`. */
struct profile *ranking_make(struct tracker *tracker, const struct ranking_options *options,
			     struct arena *arena);

#endif
