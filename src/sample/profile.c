#include "stalltop/profile.h"

const char *profile_legend(enum profile_basis basis)
{
	static const char *const legends[] = {
		[PROFILE_TIME_ONLY] = "TIME is the share of all CPU time.",
		[PROFILE_MISSES] = "TIME is the share of all CPU time, and MISSES of all last-level "
				   "cache misses.",
		[PROFILE_ESTIMATE] = "TIME is the share of all CPU time. ~MEMORY is an estimate, from "
				     "timer samples, of how much of its own time the code waits for "
				     "memory.",
	};

	return legends[basis];
}
