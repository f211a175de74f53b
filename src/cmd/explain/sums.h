/* The counts of `perf stat`, added up over intervals, CPUs, threads and cgroups. */
#ifndef STALLTOP_CMD_EXPLAIN_SUMS_H
#define STALLTOP_CMD_EXPLAIN_SUMS_H

#include "line.h"
#include "perfstat.h"

/* An event that perf was given twice has two of these. */
struct perf_sum {
	const char *event, *unit, *cgroup;
	enum quality absence; /* Why it has no count, if `counted` is 0. */
	double scaled;	      /* As perf prints it. */
	double raw;	      /* Without perf's scaling. */
	double shares;
	unsigned counted, missed; /* Lines with a count, and lines that waited for a counter. */
};

/* Starts zeroed. */
struct perf_sums {
	struct perf_sum *sums; /* In the order of the file. */
	size_t count;
	int first_line;
	bool by_cpu, by_thread, by_cgroup;
	double time; /* The end of the last interval. */
	double cpus_utilized;
	double clock_ns;	    /* The time that the last task-clock ran. */
	size_t lines, lines_before; /* Of the last interval, and of the one before. */
	void *index;
	size_t series_count;
	struct arena arena;
};

/* `number` is the line's, with which a message in `err` starts. */
int perf_sums_add(struct perf_sums *sums, const struct perf_line *line, int number,
		  struct error *err);
void perf_sums_clear(struct perf_sums *sums);

/* Leaves one list of events. Returns a note for the caller to free, or NULL without cgroups. */
char *perf_sums_merge_cgroups(struct perf_sums *sums);

#endif
