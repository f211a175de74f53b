/* The formats, and how those for scripts agree to write times. */
#ifndef STALLTOP_EXPORT_FORMATS_H
#define STALLTOP_EXPORT_FORMATS_H

#include "stalltop/export/output.h"
#include "stalltop/report/script_format.h"

#define TIME_TEXT_SIZE 40

extern const struct output_ops text_ops, csv_ops, json_ops, prometheus_ops;

/* "2026-01-31T09:30:02.004Z" */
const char *format_time(uint64_t wall_time_ns, char buffer[static TIME_TEXT_SIZE]);

/* The fields of --timestamp and --epoch that start a line of text, if the query has them. */
void write_stamp_titles(FILE *out, const struct table *table);
void write_stamps(FILE *out, const struct table *table);

long long table_epoch(const struct table *table); /* In seconds. */

#endif
