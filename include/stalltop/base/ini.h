/* An INI file as a tree of sections and entries, each with its line number. */
#ifndef STALLTOP_BASE_INI_H
#define STALLTOP_BASE_INI_H

#include <stdbool.h>

#include "stalltop/base/memory.h"

#define INI_MAX_VALUE 16384

/*
 * `key = value`. A line that is indented further than the key continues the value, after one
 * space. A comment starts with '#' or ';', at the start of a line or after a blank. Quotes round a
 * whole value are not part of it, and no comment starts between them. A tab and a no-break space
 * are blanks too.
 */
struct ini_entry {
	const char *key; /* As written: compare it without regard to case. */
	const char *value;
	/* The value read as text for people: only ';' starts a comment, every blank is a space, and
	 * `'a' or 'b'` keeps its quotes. */
	const char *prose;
	const char *path;
	int line;
	struct ini_entry *next;
};

/* `[kind name]`. Entries that come before any heading form a section whose kind is empty. */
struct ini_section {
	const char *kind; /* In lower case. */
	const char *name; /* As written, or empty. */
	const char *path;
	int line;
	size_t offset;				/* Where the section starts in the file's text. */
	struct ini_entry *entries, *last_entry; /* In order. A key may occur more than once. */
	struct ini_section *next;
};

/* To build one, set `path` and leave the rest zeroed. An array of files ends with a NULL path. */
struct ini_file {
	const char *path;
	const char *text; /* With its comments. NULL for a file that exists only as a tree. */
	struct ini_section *sections, *last_section;
};

/* The tree lives in `arena`, and borrows `path` and `text`. An error starts with "path:line: ". */
int ini_parse(struct ini_file *file, struct arena *arena, const char *path, const char *text,
	      struct error *err);

/* Like ini_parse(), for the compiled-in file with that path. */
int ini_parse_embedded(struct ini_file *file, struct arena *arena, const char *path,
		       struct error *err);

/* Both append, and copy their strings. The value is taken as it is, and is also the prose. */
struct ini_section *ini_add_section(struct ini_file *file, struct arena *arena, const char *kind,
				    const char *name, int line);
struct ini_entry *ini_add_entry(struct ini_section *section, struct arena *arena, const char *key,
				const char *value, int line);

/* Returns the first entry with that key, or NULL. */
const struct ini_entry *ini_find(const struct ini_section *section, const char *key);

/* Returns the value of the first entry with that key, or else `fallback`. */
const char *ini_get(const struct ini_section *section, const char *key, const char *fallback);

/* Returns the words of the value, which commas and blanks separate. The list ends with NULL. */
const char *const *ini_words(struct arena *arena, const struct ini_entry *entry);

/* Accepts yes, true, on and 1, and no, false, off and 0, in any case. Otherwise returns false. */
bool ini_to_boolean(const char *value, bool *result);

/* Compares without regard to case, and treats '_' as '-'. */
bool ini_same_key(const char *one, const char *other);

/* Turns every blank into a space, in place, and returns `text`. */
char *ini_plain_blanks(char *text);

/* If `path` ends with FOLDER/NAME, returns the NAME in it. Otherwise returns NULL. */
const char *ini_name_in(const char *path, const char *folder);

/* Both put "path:line: " before the message in `err`, and return its code. Line 0, which a
 * built tree may have, is left out. */
int ini_blame(const struct ini_entry *entry, struct error *err);
int ini_blame_section(const struct ini_section *section, struct error *err);

/* Returns `value` in a form that is read back unchanged, or NULL if there is none. The caller frees
 * the result. */
char *ini_quote(const char *value);

#endif
