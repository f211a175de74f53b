/* Single lines of `perf stat`, in each of its three layouts. */
#ifndef STALLTOP_CMD_EXPLAIN_LINE_H
#define STALLTOP_CMD_EXPLAIN_LINE_H

#include <stdbool.h>

#include "stalltop/model/value.h"

#define PERF_NAME_SIZE 256
#define PERF_SEPARATOR_SIZE 9

struct perf_line {
	double time;		    /* The end of its interval; 0 without -I. */
	char place[PERF_NAME_SIZE]; /* A CPU, core, socket or thread; empty for the total. */
	bool of_thread;
	struct value count; /* Scaled up by perf. Or unsupported, or not scheduled. */
	char unit[PERF_NAME_SIZE];
	char event[PERF_NAME_SIZE];
	char cgroup[PERF_NAME_SIZE];
	double share;	      /* Of the time, from 0 to 1. */
	double running_ns;    /* 0 in the default layout. */
	double cpus_utilized; /* What perf derived from a clock; otherwise 0. */
};

/* Each says whether the text is a count in its layout. */
bool perf_line_from_text(struct perf_line *line, const char *text);
bool perf_line_from_json(struct perf_line *line, const char *text);

/* Tries `separator` first, unless it is empty. If another one fits, stores that in it. */
bool perf_line_from_csv(struct perf_line *line, const char *text,
			char separator[PERF_SEPARATOR_SIZE]);

/* Whether the text is a line of CSV that is whole, except that it starts with no count. */
bool perf_line_lacks_count(const char *text);

/* Reads the "(49.98%)" that ends a line, if there is one. */
bool perf_line_share(const char *text, double *share);

/* Reads a line such as "1.5 +- 0.1 seconds time elapsed", if `label` follows "seconds". */
bool perf_line_seconds(const char *text, const char *label, double *seconds);

#endif
