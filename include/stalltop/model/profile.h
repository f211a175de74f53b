/* Where a program's time went, by function and source line. Data only. */
#ifndef STALLTOP_MODEL_PROFILE_H
#define STALLTOP_MODEL_PROFILE_H

#include <stddef.h>

#include "stalltop/base/notes.h"
#include "stalltop/model/value.h"

struct shares {
	double samples;
	struct value time_pct;	     /* Of all the CPU time. */
	struct value llc_misses_pct; /* Of all the last-level misses. */
	struct value est_memory_pct; /* Of its own time. */
};

struct profile_line {
	const char *file;
	unsigned number;
	struct shares shares;
};

/* Strings have been through text_clean(). */
struct profile_function {
	const char *name;   /* Without a symbol, the object and an offset: "gzip+0x4a10". */
	const char *object; /* A path, or a word in brackets: "[kernel]". */
	struct shares shares;
	const struct profile_line *lines; /* Largest first. */
	size_t line_count;
};

/* What a profile says about memory. */
enum profile_basis {
	PROFILE_TIME_ONLY,
	PROFILE_MISSES,
	PROFILE_ESTIMATE
};

struct profile {
	enum profile_basis basis;
	double samples;
	double cpu_seconds;
	const struct profile_function *functions; /* Largest first. */
	size_t function_count;
	size_t omitted_count; /* Smaller functions that were not asked for. */
	struct notes notes;
	bool loading; /* A newer profile is overdue, because symbols are loading. */
};

/* Copies the profile with everything that it points to. */
struct profile *profile_copy(const struct profile *profile, struct arena *arena);

/* Returns a sentence or two that explain the columns. */
const char *profile_legend(enum profile_basis basis);

#endif
