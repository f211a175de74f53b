/* Searches the names in a mapped file. The file is read in a subprocess with limits, and the answer
 * is kept for every process that maps it. Any thread may search, and it can block for seconds. */
#ifndef STALLTOP_SYMBOLS_SEARCH_H
#define STALLTOP_SYMBOLS_SEARCH_H

#include "stalltop/model/value.h"
#include "stalltop/sampling/maps.h"

enum name_kind {
	NAME_OF_SECTION,
	NAME_OF_EXPORT,
	NAME_OF_FUNCTION
};

struct symbol_search {
	bool functions; /* Whether it visits those, or the sections and exports, which is cheaper.
			 */
	/* Returns the bits that a name stands for, or 0. It runs in the subprocess. */
	uint64_t (*match)(const void *context, enum name_kind kind, const char *name);
	const void *context; /* It must always give the same answers. */
};

/* Offsets in the file. */
struct code_range {
	uint64_t start, end;
};

/* Release `ranges` with free(). */
struct symbol_matches {
	/* QUALITY_MEASURED, or why there is no answer. It is pending while searches have used up
	 * their CPU time, and unsupported in a build without libdw. */
	enum quality quality;
	uint64_t bits; /* Of all the names. */
	struct code_range
		*ranges; /* Of the functions that matched, in order and without overlap. */
	size_t count;
};

/* `tid` is a living thread of a process that has the mapping. */
struct symbol_matches symbol_search_run(const struct symbol_search *search,
					const struct mapping *mapping, pid_t tid);

#endif
