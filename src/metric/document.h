/* An INI file held as sections, so that each can be read as a whole. */
#ifndef STALLTOP_METRIC_DOCUMENT_H
#define STALLTOP_METRIC_DOCUMENT_H

#include <stdbool.h>

#include "stalltop/base/embedded.h"
#include "stalltop/base/memory.h"

struct setting {
	const char *key, *value;
	const char *path;
	int line;
	struct setting *next;
};

struct section {
	const char *kind, *name;
	const char *path;
	int line;
	struct setting *settings; /* At least one, and no key twice. */
	struct section *next;
};

/* Everything lives in `arena`. `*sections` is NULL for an empty file. */
int document_parse(struct arena *arena, const struct embedded_file *file,
		   const struct section **sections, struct error *err);

/* The same for a user's file. Its text is cleaned, and options and themes are left out. */
int document_parse_untrusted(struct arena *arena, const struct embedded_file *file,
			     const struct section **sections, struct error *err);

/* A copy of `over`, with the keys of `under` that it lacks. Those of `under` keep their order. */
const struct section *section_over(struct arena *arena, const struct section *over,
				   const struct section *under);

const struct setting *section_setting(const struct section *section,
				      const char *key); /* Or NULL. */
const char *section_text(const struct section *section, const char *key, const char *fallback);

/* Fails unless the keys are among `keys`, which ends with NULL, and include its first `required`.
 */
int section_check(const struct section *section, const char *const *keys, size_t required,
		  struct error *err);

/* These leave the result alone if the key is not there. */
int section_integer(const struct section *section, const char *key, int min, int max, int *result,
		    struct error *err);
int section_choice(const struct section *section, const char *key, const char *const *choices,
		   size_t count, size_t *result, struct error *err);
int section_flag(const struct section *section, const char *key, bool *result, struct error *err);

/* The words of the value, ending with NULL. */
const char *const *setting_words(struct arena *arena, const struct setting *setting);

/* Both put the file and line before the message in `err`, and return its code. */
int section_blame(const struct section *section, struct error *err);
int setting_blame(const struct setting *setting, struct error *err);

#endif
