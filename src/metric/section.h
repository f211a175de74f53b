/* Checks and merges the INI sections that hold the catalog's definitions. */
#ifndef STALLTOP_METRIC_SECTION_H
#define STALLTOP_METRIC_SECTION_H

#include "names.h"
#include "stalltop/base/ini.h"

/* Copies the definitions of a file into `arena`, with their text cleaned. Options, themes
 * and empty sections are left out. Fails if a section has a key twice. */
int sections_import(struct arena *arena, const struct ini_file *file,
		    const struct ini_section **sections, struct error *err);

/* Returns a copy of `over` that has the keys of `under` too, in their order, where it lacks them.
 */
const struct ini_section *section_over(struct arena *arena, const struct ini_section *over,
				       const struct ini_section *under);

/* Sets `err` to a message about the line of `key`, or of the heading if `key` is NULL. */
int section_fail(const struct ini_section *section, const char *key, struct error *err, int code,
		 const char *format, ...) PRINTF_LIKE(5, 6);

/* Fails unless `name` is an identifier that is not in `taken`. */
int name_check(const char *name, const char *kind, const struct name_list *taken,
	       struct error *err);
int name_refuse_taken(const char *name, struct error *err);

/* Checks the section's name, unless `taken` is NULL. Then fails if a key is in neither list, or if
 * one in `required` is missing or empty. Both lists are separated by blanks. */
int section_check(const struct ini_section *section, const struct name_list *taken,
		  const char *required, const char *optional, struct error *err);
int section_check_length(const struct ini_section *section, const char *key, size_t max_bytes,
			 struct error *err);

/* Each reads one key, and leaves the result alone if the key is missing. */
int section_integer(const struct ini_section *section, const char *key, int min, int max,
		    int *result, struct error *err);
int section_choice(const struct ini_section *section, const char *key, const char *const *choices,
		   size_t count, size_t *result, struct error *err);
int section_flag(const struct ini_section *section, const char *key, bool *result,
		 struct error *err);

/* Removes the backslashes that protect characters from starting a comment. NULL stays NULL. */
const char *section_unescape(struct arena *arena, const char *text);

#endif
