/* INI text as people save it: with a byte-order mark, CRLF, no-break spaces or long lines. */
#ifndef STALLTOP_BASE_INIFILE_H
#define STALLTOP_BASE_INIFILE_H

#include <stdbool.h>

#include "stalltop/base/error.h"

#define INIFILE_MAX_VALUE 16384

/* The kind of section in which " #" starts a comment too, and quotes keep a value whole. */
#define INIFILE_OPTIONS "options"

/* `[kind name]`, then `key = value`. A line indented further than its key continues the value,
 * after one space. Comments start a line with '#' or ';', or follow a value after " ;". */
struct inifile_entry {
	const char *kind;  /* In lower case. Empty before the first section. */
	const char *name;  /* As written. Empty if the section has none. */
	const char *key;   /* As written: compare it without regard to case. */
	const char *value; /* For prose, which may hold quotes and '#'. */
	const char *bare;  /* For all else: without a "# comment", or quotes round it. */
	int line;
	int section_line; /* Differs between two sections of the same name. */
};

/* Returns 0, or fills `err` and returns its code. The entry lasts only for the call. */
typedef int inifile_handler(void *context, const struct inifile_entry *entry, struct error *err);

/* Stops at the first error, whose message then starts with "path:line: ". */
int inifile_parse(const char *path, const char *text, inifile_handler *handler, void *context,
		  struct error *err);

/* The same, but each section, even an empty one, starts with an entry whose key is empty. */
int inifile_parse_with_sections(const char *path, const char *text, inifile_handler *handler,
				void *context, struct error *err);

/* For the names of options: letter case does not count, and '_' is '-'. */
bool inifile_same_key(const char *one, const char *other);

#endif
