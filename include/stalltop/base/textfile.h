/* The one place where the bytes of a user's file become text. A byte-order mark declares UTF-8 or
 * UTF-16, and is honoured. Nothing is guessed: without a mark, the bytes stay as they are, and
 * text_clean() later replaces those that are not UTF-8. */
#ifndef STALLTOP_BASE_TEXTFILE_H
#define STALLTOP_BASE_TEXTFILE_H

#include <stdbool.h>
#include <stdio.h>

#include "stalltop/base/error.h"

/* Starts zeroed, apart from `name`. */
struct textfile {
	const char *name; /* For errors. */
	char *text;	  /* Has no NUL but the last. Free it even if reading fails. */
	size_t length;
	bool had_bom; /* Then the text is in UTF-8, whatever it says of itself. */
};

/* Both read the whole file, and fail if it is larger than `max_mib` or is not text. The path "-"
 * is standard input. */
int textfile_read(struct textfile *file, const char *path, size_t max_mib, struct error *err);
int textfile_read_stream(struct textfile *file, FILE *in, size_t max_mib, struct error *err);

/* Puts "name:line: " before the message, for the line with the byte at `offset`. */
int textfile_blame(const struct textfile *file, size_t offset, struct error *err);

struct bom {
	size_t size;	   /* 0 if there is none. */
	const char *utf16; /* iconv's name for the encoding, or NULL if it is not UTF-16. */
};

/* Returns the byte-order mark that `bytes` start with, for callers that read a file in parts. */
struct bom textfile_find_bom(const void *bytes, size_t size);

#endif
