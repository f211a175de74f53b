/* INI text for --dump-config, with its author's comments. The caller frees each result. */
#ifndef STALLTOP_BASE_INIDUMP_H
#define STALLTOP_BASE_INIDUMP_H

/* Without the headings and keys of the sections of one kind, but with their comment
 * lines. The result is inert, ends its lines with LF, and has no blank line to spare. */
char *inidump_without(const char *text, const char *kind);

/* Sees to it that the first section of kind `member` follows one of `kind`. That gets `name`, which
 * may be empty, unless it has its own. */
char *inidump_ensure_heading(const char *text, const char *kind, const char *name,
			     const char *member);

/* An option's value as it has to be written to be read back. NULL if it cannot be. */
char *inidump_quote(const char *value);

#endif
