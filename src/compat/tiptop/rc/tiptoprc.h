/* Translates tiptop's configuration file into INI text. It is text rather than a tree because
 * --dump-config prints it with its comments, so that a user can keep exactly what runs. */
#ifndef STALLTOP_COMPAT_TIPTOP_RC_TIPTOPRC_H
#define STALLTOP_COMPAT_TIPTOP_RC_TIPTOPRC_H

#include "stalltop/base/notes.h"
#include "stalltop/base/textfile.h"
#include "stalltop/model/machine.h"

/* Keeps the counters that suit `cpu`. Whatever is skipped or changed gets a comment in the text,
 * and a note in `warnings`, which lives in `arena`. Returns NULL, with the line in `err`, if the
 * file is not tiptop's XML. The caller frees the result. */
char *tiptoprc_translate(const struct textfile *file, const struct core_type *cpu,
			 struct notes *warnings, struct arena *arena, struct error *err);

/* The rest is shared by the files of this folder. */

/* An XML element. The text between elements is dropped. */
struct element {
	const char *name;
	const char **attributes; /* Names and values in turn, then NULL. */
	unsigned long line;
	struct element *children, *next;
};

/* Returns the root, or NULL on failure. No other file is read, whatever the document refers to. */
const struct element *xml_parse(struct arena *arena, const struct textfile *file,
				struct error *err);

struct rc_writer {
	const char *path;
	FILE *out;
	struct notes *warnings;
	struct arena *arena;
	const char **ids; /* Those that are in use. */
	size_t id_count;
	unsigned counter_count;
};

/* Names match in any letter case. */
bool element_is(const struct element *element, const char *name);
const char *element_get(const struct element *element, const char *name, const char *fallback);

/* Keeps the element and its children as a comment. */
void writer_comment(struct rc_writer *writer, const struct element *element);

/* Warns that the element is skipped, and keeps it as a comment. `label` is the attribute that names
 * the element. */
void writer_skip(struct rc_writer *writer, const struct element *element, const char *label,
		 const char *cause);

/* Writes a <screen> as its events, its columns and the screen itself. */
void tiptoprc_translate_screen(struct rc_writer *writer, const struct element *element,
			       const struct core_type *cpu);

/* Evaluates a counter's `config`. As in tiptop, all of its operators have the same precedence. */
int expression_to_config(const char *text, uint64_t *config, struct error *err);

/* Returns the event that an alias stands for, or NULL. */
typedef const char *alias_lookup(void *context, const char *alias);

/* Returns a column's `expr` as a formula, which the caller frees, or NULL on failure. */
char *expression_to_formula(const char *text, alias_lookup *lookup, void *context,
			    struct error *err);

#endif
