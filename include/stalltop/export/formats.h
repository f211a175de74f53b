/* The formats, and how those for scripts agree to write numbers and times. */
#ifndef STALLTOP_EXPORT_FORMATS_H
#define STALLTOP_EXPORT_FORMATS_H

#include "stalltop/export/output.h"

#define NUMBER_TEXT_SIZE 32
#define TIME_TEXT_SIZE 40

extern const struct output_ops text_ops, csv_ops, json_ops, prometheus_ops, tiptop_ops;

/* To three significant digits below 0.1, three decimals below 10, two below 1000 and none above.
 * No trailing zeros, and never "-0". */
const char *format_number(double number, char buffer[static NUMBER_TEXT_SIZE]);

/* For a column whose ID an output has a use for: the ID, with as many underscores after it as make
 * it no column's. */
const char *column_spare_key(const struct model *model, const struct column *column,
			     struct arena *arena);

/* "2026-01-31T09:30:02.004Z" */
const char *format_time(uint64_t wall_time_ns, char buffer[static TIME_TEXT_SIZE]);

/* The fields of --timestamp and --epoch that start a line of text, if the query has them. */
void write_stamp_titles(FILE *out, const struct table *table);
void write_stamps(FILE *out, const struct table *table);

long long table_epoch(const struct table *table); /* In seconds. */

#endif
