/* Parses the output of `perf stat`, and sums its counts by event. */
#ifndef STALLTOP_CMD_EXPLAIN_PARSE_H
#define STALLTOP_CMD_EXPLAIN_PARSE_H

#include "stalltop/base/text.h"
#include "stalltop/base/textfile.h"
#include "stalltop/model/value.h"

#define PERF_NAME_SIZE 256
#define PERF_SEPARATOR_SIZE 9
#define PERF_MAX_EVENTS 2048 /* An event counts once for each cgroup. */

/* One count. Its share is the fraction of the time in which the event was on a counter. */
struct perf_line {
	double time;		    /* The end of its interval, or 0 without -I. */
	char place[PERF_NAME_SIZE]; /* A CPU, core, socket or thread. Empty for the total. */
	bool of_thread;
	struct value count; /* As scaled by perf. */
	char unit[PERF_NAME_SIZE], event[PERF_NAME_SIZE], cgroup[PERF_NAME_SIZE];
	double share;
	double running_ns;    /* 0 in the default layout. */
	double cpus_utilized; /* 0 unless the event is a clock. */
};

/* An event's total over all intervals, CPUs and threads. An event that perf was given twice has
 * two sums. */
struct perf_sum {
	size_t position; /* In the order of the file, from 1. */
	const char *event, *unit, *cgroup;
	enum quality absence; /* Why it has no count, if `counted` is 0. */
	double scaled, raw;   /* With and without perf's scaling. */
	double shares;
	unsigned counted, missed; /* Lines with a count, and lines that waited for a counter. */
};

/* Starts zeroed. */
struct perf_sums {
	struct perf_sum *list; /* In the order of the file. */
	size_t count;
	int first_line;
	bool by_cpu, by_thread, by_cgroup;
	const char *cgroup_note; /* Says which cgroups were added up. Set if `by_cgroup`. */
	double time;		 /* The end of the last interval. */
	double cpus_utilized;
	double clock_ns;	    /* The running time of the last task-clock. */
	size_t lines, lines_before; /* In the last interval, and in the one before. */
	void *index;
	size_t index_count;
	struct arena arena;
};

struct perf_file {
	struct perf_sums sums;
	const char *heading; /* Points into the text, after "stats for ". May be NULL. */
	struct value elapsed, user, sys;
	bool has_more_reports;
};

/* Reads the first report in `input`, whose text it modifies. Clear `file->sums` even on failure. */
int perf_file_read(struct perf_file *file, struct textfile *input, struct error *err);

/* Each returns whether the text is a count in its layout. The CSV parser tries `separator` first,
 * unless it is empty. If another separator fits, it is stored there. */
bool perf_line_from_text(struct perf_line *line, const char *text);
bool perf_line_from_json(struct perf_line *line, const char *text);
bool perf_line_from_csv(struct perf_line *line, const char *text,
			char separator[PERF_SEPARATOR_SIZE]);

/* Returns whether the text would be a line of CSV if its first field were a count. */
bool perf_line_lacks_count(const char *text);

/* Sets `share` from the "(49.98%)" that ends a line, if there is one. */
void perf_line_share(const char *text, double *share);

/* Reads a line such as "1.5 +- 0.1 seconds time elapsed", if `label` follows "seconds". */
bool perf_line_seconds(const char *text, const char *label, double *seconds);

/* Adds the line with that line number. Fails past a limit, or if its time is out of order. */
int perf_sums_add(struct perf_sums *sums, const struct perf_line *line, int number,
		  struct error *err);

/* Adds up the outermost cgroups, which leaves a single list of events. */
void perf_sums_merge_cgroups(struct perf_sums *sums);
void perf_sums_clear(struct perf_sums *sums);

#endif
