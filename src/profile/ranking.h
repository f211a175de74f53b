/* From a tally to functions and lines, in order. */
#ifndef STALLTOP_PROFILE_RANKING_H
#define STALLTOP_PROFILE_RANKING_H

#include "stalltop/profiler.h"
#include "tally.h"

struct ranking_terms {
	struct profile_request request;
	enum profile_basis basis;
	/* Time that no sample showed, in samples. It goes to the kernel, as an estimate. */
	double unseen;
	bool kernel_mode;
};

struct profile *ranking_make(struct tally *tally, const struct ranking_terms *terms,
			     struct arena *arena);

/* Past PROFILE_MAX_NOTES it is dropped. */
void profile_add_note(struct profile *profile, struct arena *arena, const char *format, ...)
	PRINTF_LIKE(3, 4);

#endif
