/* A file that the user names, read whole. */
#ifndef STALLTOP_BASE_TEXTFILE_H
#define STALLTOP_BASE_TEXTFILE_H

#include <stdio.h>

#include "stalltop/base/error.h"

/* Starts zeroed, apart from `name`. */
struct textfile {
	const char *name; /* For errors. */
	char *text;	  /* UTF-8, and ends with a NUL. Free it even if reading fails. */
	size_t length;
};

/* "-" is standard input. */
int textfile_read(struct textfile *file, const char *path, size_t max_mib, struct error *err);
int textfile_read_stream(struct textfile *file, FILE *in, size_t max_mib, struct error *err);

/* Puts the file's name before the message, and the line that has the byte at `offset`. */
int textfile_blame(const struct textfile *file, size_t offset, struct error *err);

#endif
