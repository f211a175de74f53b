/* Changes to INI text that leave the rest as its author wrote it. The caller frees each result. */
#ifndef STALLTOP_INIEDIT_H
#define STALLTOP_INIEDIT_H

#include <stdbool.h>

/* A key in [kind name]. `name` may be empty. They match as inifile_same_key() has it. */
struct iniedit_key {
	const char *kind, *name, *key;
};

bool iniedit_has(const char *text, const struct iniedit_key *key);

/* Replaces the key's last value, or adds the key to the last such section, or adds the section. */
char *iniedit_set(const char *text, const struct iniedit_key *key, const char *value);

/* Adds the lines of `more` after a blank one, with the line ends of `text`. */
char *iniedit_append(const char *text, const char *more);

/* For showing: without the headings and keys of the sections of one kind, but with their comment
 * lines. The result is inert, ends its lines with LF, and has no blank line to spare. */
char *iniedit_without(const char *text, const char *kind);

/* Sees to it that the first section of kind `member` follows one of `kind`. That gets `name`, which
 * may be empty, unless it has its own. */
char *iniedit_ensure_heading(const char *text, const char *kind, const char *name,
			     const char *member);

/* An option's value as it has to be written to be read back. NULL if it cannot be. */
char *iniedit_quote(const char *value);

#endif
