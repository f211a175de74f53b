/* A printf format from a file, checked to read one double and nothing else. */
#ifndef STALLTOP_BASE_PRINTF_FORMAT_H
#define STALLTOP_BASE_PRINTF_FORMAT_H

#include "stalltop/base/memory.h"

#define PRINTF_FORMAT_MAX_BYTES 200
#define PRINTF_FORMAT_MAX_WIDTH 99 /* And precision. */

struct printf_format {
	const char *text; /* Clean. */
	char conversion;  /* One of "feEgGF", or 0 if there is only text. */
	int width, precision;
};

/* The result lives in `arena`. On failure, returns NULL and fills `err`. */
const struct printf_format *printf_format_parse(struct arena *arena, const char *text,
						struct error *err);

void printf_format_write(FILE *out, const struct printf_format *format, double number);

#endif
