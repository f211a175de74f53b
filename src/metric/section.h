/* Checks and merges the INI sections that hold the catalog's definitions. */
#ifndef STALLTOP_METRIC_SECTION_H
#define STALLTOP_METRIC_SECTION_H

#include "stalltop/base/ini.h"

/* Copies the definitions of a file into `arena`, with their text cleaned. Options, themes
 * and empty sections are left out. Fails if a section has a key twice. */
int sections_import(struct arena *arena, const struct ini_file *file,
		    const struct ini_section **sections, struct error *err);

/* A copy of `over`, with the keys of `under` that it lacks. Those of `under` keep their order. */
const struct ini_section *section_over(struct arena *arena, const struct ini_section *over,
				       const struct ini_section *under);

/* Fails if the section has a key that is not in `keys`, or lacks one of the first `required` of
 * them. `keys` ends with NULL. */
int section_check(const struct ini_section *section, const char *const *keys, size_t required,
		  struct error *err);

/* These leave the result alone if the key is not there. */
int section_integer(const struct ini_section *section, const char *key, int min, int max,
		    int *result, struct error *err);
int section_choice(const struct ini_section *section, const char *key, const char *const *choices,
		   size_t count, size_t *result, struct error *err);
int section_flag(const struct ini_section *section, const char *key, bool *result,
		 struct error *err);

#endif
