/* How JSON, CSV and Prometheus write numbers and name columns. */
#ifndef STALLTOP_REPORT_SCRIPT_FORMAT_H
#define STALLTOP_REPORT_SCRIPT_FORMAT_H

#include "stalltop/base/memory.h"
#include "stalltop/metric/metrics.h"

#define NUMBER_TEXT_SIZE 32

/* Gives three significant digits below 0.1, three decimals below 10, two below 1000 and none
 * above. The text has no trailing zeros, and is never "-0". */
const char *script_format_number(double number, char buffer[static NUMBER_TEXT_SIZE]);

/* Returns a key for a column whose ID the output already uses: the ID, followed by as many
 * underscores as make it differ from that of every column. */
const char *script_format_spare_key(const struct metrics *metrics, const struct column *column,
				    struct arena *arena);

#endif
