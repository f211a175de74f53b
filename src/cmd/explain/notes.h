/* What a reader of the page has to know about the file behind it. */
#ifndef STALLTOP_CMD_EXPLAIN_NOTES_H
#define STALLTOP_CMD_EXPLAIN_NOTES_H

#include "match.h"

/* Cleans the text, which may quote the file. */
void perf_note(struct perfstat *result, const char *id, const char *format, ...) PRINTF_LIKE(3, 4);

/* The events that the formulas lack, by the reason, and how to get them. */
void perf_note_missing(struct perfstat *result, const struct perf_matches *matches,
		       const struct processor *processor);

void perf_note_unused(struct perfstat *result, const struct perf_count *counts, size_t count);

#endif
