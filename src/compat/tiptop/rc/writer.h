/* Writes the INI text and the warnings of a translation, and looks into its XML elements. */
#ifndef STALLTOP_COMPAT_TIPTOP_RC_WRITER_H
#define STALLTOP_COMPAT_TIPTOP_RC_WRITER_H

#include <stdbool.h>

#include "tiptoprc.h"
#include "xml.h"

struct rc_writer {
	const char *path;
	FILE *out;
	struct notes *warnings;
	struct arena *warning_arena;
	struct arena arena;
	const char **ids; /* Those that were given out. */
	size_t id_count;
	unsigned counter_count;
};

/* Names match in any letter case. */
bool element_is(const struct element *element, const char *name);
const char *element_get(const struct element *element, const char *name, const char *fallback);

/* Fails unless it has all of `names`, which ends with NULL, and none is empty. */
int element_require(const struct element *element, const char *const *names, struct error *err);

/* Keeps the element and its children as a comment. */
void writer_comment(struct rc_writer *writer, const struct element *element);

/* Adds a warning, and also writes it as a comment. */
void writer_warn(struct rc_writer *writer, const struct element *element, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Warns that the element is skipped, and keeps it as a comment. `label` is the attribute that names
 * the element. */
void writer_skip(struct rc_writer *writer, const struct element *element, const char *label,
		 const char *cause);

/* Both write `key = text`: the first with its blanks squeezed, the second exactly, in quotes. */
void writer_text(struct rc_writer *writer, const char *key, const char *text);
void writer_quoted(struct rc_writer *writer, const char *key, const char *text);

/* `prefix` and the words of `text`, made into an ID that differs from all earlier ones. */
const char *writer_new_id(struct rc_writer *writer, const char *prefix, const char *text);

#endif
