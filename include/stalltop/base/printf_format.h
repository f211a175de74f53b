/* A printf format for one number, taken apart so that untrusted text never reaches printf. */
#ifndef STALLTOP_BASE_PRINTF_FORMAT_H
#define STALLTOP_BASE_PRINTF_FORMAT_H

#include <stdbool.h>

#include "stalltop/base/memory.h"

#define PRINTF_FORMAT_MAX_BYTES 200
#define PRINTF_FORMAT_MAX_WIDTH 99 /* And precision. */

struct printf_format {
	const char *before, *after; /* Clean text. */
	char conversion;	    /* One of "feEgGF", or 0 if there is only text. */
	int width, precision;
	bool left, zeros, alternate;
	char sign; /* Before a number that is not negative: '+', ' ' or 0. */
};

/* The picture lives in `arena`. On failure, returns NULL and fills `err`. */
const struct printf_format *printf_format_parse(struct arena *arena, const char *format,
						struct error *err);

/* What printf would write for a finite number. */
void printf_format_write(FILE *out, const struct printf_format *printf_format, double number);

#endif
