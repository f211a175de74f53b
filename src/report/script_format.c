/* Writes numbers and keys for scripts. */
#include "stalltop/report/script_format.h"

#include <math.h>
#include <stdio.h>

#define LARGEST_IN_FULL 1e18
#define SMALLEST_IN_FULL 1e-18

const char *script_format_number(double number, char buffer[static NUMBER_TEXT_SIZE])
{
	const double size = fabs(number);

	if (size == 0)
		return "0";
	/* An exponent is the last resort, since sort -n and bc misread one. */
	if (size >= 1000 || size < SMALLEST_IN_FULL) {
		snprintf(buffer, NUMBER_TEXT_SIZE,
			 size >= 1000 && size < LARGEST_IN_FULL ? "%.0f" : "%g", number);
		return buffer;
	}

	const int decimals = size < 0.1 ? 2 - (int)floor(log10(size)) : (size < 10 ? 3 : 2);
	int length = snprintf(buffer, NUMBER_TEXT_SIZE, "%.*f", decimals, number);

	while (buffer[length - 1] == '0')
		length--;
	buffer[length - (buffer[length - 1] == '.')] = '\0';
	return buffer;
}

const char *script_format_spare_key(const struct metrics *metrics, const struct column *column,
				    struct arena *arena)
{
	const char *key = column->id;
	struct error unknown;

	do
		key = arena_printf(arena, "%s_", key);
	while (catalog_find_column(metrics_catalog(metrics), key, &unknown));
	return key;
}
