/* Untrusted text, its width on a terminal, and numbers as people type them. */
#ifndef STALLTOP_BASE_TEXT_H
#define STALLTOP_BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "stalltop/base/memory.h"

#define TEXT_CUT_MARK "..."
#define TEXT_HASH_START UINT64_C(0xcbf29ce484222325)

/* Returns a copy that is valid UTF-8 and safe to print: controls, direction overrides, line
 * separators and invalid bytes become '?'. Past `max_bytes` it ends with TEXT_CUT_MARK. */
char *text_clean(const char *raw, size_t max_bytes);

/* Like text_clean(), but the copy lives in `arena`. NULL stays NULL. */
const char *text_clean_in(struct arena *arena, const char *raw, size_t max_bytes);

/* Whether the locale's character set is UTF-8. Where it is not, text_fit() writes ASCII. */
bool text_locale_is_utf8(void);

/* Returns the number of terminal columns that text_fit() needs for all of `text`. */
int text_width(const char *text);

/* Copies as much of `text` as fits in `columns` and in `size` bytes, never half a character, with
 * '?' for what the terminal cannot show. Returns the columns used. */
int text_fit(char *out, size_t size, const char *text, int columns);

/* Copies with truncation. The result always ends with a NUL. */
void text_copy(char *out, size_t size, const char *text);

/* Returns what follows `prefix` in `text`, or NULL if `text` does not start with it. */
const char *text_after(const char *text, const char *prefix);

/* FNV-1a. `seed` is TEXT_HASH_START, or the hash of what came before. NULL counts as empty. */
uint64_t text_hash(uint64_t seed, const char *text);

/* Fails if `text` starts with a number whose comma may separate thousands, as in "1,000". */
int text_check_comma(const char *text, struct error *err);

/* Both take the whole text, apart from surrounding blanks, or fail. A number is finite, and its
 * decimal mark is a point, or a comma that passes that check. */
bool text_to_number(const char *text, double *number);
bool text_to_integer(const char *text, long long *integer);

/* Cuts the next word out of `*cursor`, in place. Words are separated by commas and blanks.
 * Returns NULL at the end. */
char *text_next_word(char **cursor);

/* Cuts the next line out of `*cursor`, in place. It ends with LF, CRLF, CR or the text. */
char *text_next_line(char **cursor);

/* Finds the likeliest meaning of a mistyped name: offer every valid one, then read `best`. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL if nothing came close. */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/* Sets the error "unknown KIND 'typed'", with the best offer if there is one. */
int suggestion_fail(const struct suggestion *suggestion, const char *kind, struct error *err);

#endif
