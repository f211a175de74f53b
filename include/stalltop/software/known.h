/* What data/programs.ini says of runtimes, servers and allocators. */
#ifndef STALLTOP_SOFTWARE_KNOWN_H
#define STALLTOP_SOFTWARE_KNOWN_H

#include <stdint.h>

#include "stalltop/base/ini.h"

#define MAX_KNOWN_SOFTWARE 64

/* A set of software, with a bit for each index in the list. */
typedef uint64_t software_mask;

/* The keys of a section that hold lists of patterns. */
enum software_key {
	SOFTWARE_FILES,
	SOFTWARE_SECTIONS,
	SOFTWARE_EXPORTS,
	SOFTWARE_NAMES,
	SOFTWARE_THREADS,
	SOFTWARE_GC_THREADS,
	SOFTWARE_GC_SHARED_THREADS,
	SOFTWARE_GC_FUNCTIONS,
	SOFTWARE_KEY_COUNT
};

/* A name, which had a `*` at each end that is open. */
struct name_pattern {
	const char *text;
	size_t length;
	bool open_start, open_end;
};

struct known_software {
	const char *word;
	struct name_patterns {
		struct name_pattern *list;
		size_t count;
	} patterns[SOFTWARE_KEY_COUNT];
	software_mask unless; /* Any of these rules it out. */
};

/* Starts zeroed. */
struct software_list {
	struct known_software list[MAX_KNOWN_SOFTWARE];
	size_t count;
};

/* Fills the list, whose strings live in `arena`. An error starts with "path:line: ". */
int software_list_load(struct software_list *known, const struct ini_file *file,
		       struct arena *arena, struct error *err);

bool known_software_matches(const struct known_software *software, enum software_key key,
			    const char *name);

/* Returns all the software that has the key. */
software_mask software_list_having(const struct software_list *known, enum software_key key);

/* Returns all the software that has a pattern for `name` under that key. */
software_mask software_list_match(const struct software_list *known, enum software_key key,
				  const char *name);

/* Returns the words with spaces between them, or NULL if there are none. */
const char *software_list_words(const struct software_list *known, software_mask mask,
				struct arena *arena);

#endif
