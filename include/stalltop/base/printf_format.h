/* A printf format for one number, taken apart so that untrusted text never reaches printf. */
#ifndef STALLTOP_BASE_PRINTF_FORMAT_H
#define STALLTOP_BASE_PRINTF_FORMAT_H

#include <stdbool.h>

#include "stalltop/base/memory.h"

#define PICTURE_MAX_BYTES 200
#define PICTURE_MAX_WIDTH 99 /* And precision. */

struct picture {
	const char *before, *after; /* Clean text. */
	char conversion;	    /* One of "feEgGF", or 0 if there is only text. */
	int width, precision;
	bool left, zeros, alternate;
	char sign; /* Before a number that is not negative: '+', ' ' or 0. */
};

/* The picture lives in `arena`. On failure, returns NULL and fills `err`. */
const struct picture *picture_parse(struct arena *arena, const char *format, struct error *err);

/* What printf would write for a finite number. */
void picture_write(FILE *out, const struct picture *picture, double number);

#endif
