/* Turns the output of `perf stat`, from any machine, into the input of stat's report. */
#ifndef STALLTOP_CMD_EXPLAIN_PERFSTAT_H
#define STALLTOP_CMD_EXPLAIN_PERFSTAT_H

#include "parse.h"
#include "stalltop/metric/metrics.h"
#include "stalltop/report/run_report.h"

#define PERF_LEADERS 2 /* Cycles and instructions, with which the main set starts. */
#define PERF_ANY_GROUP SIZE_MAX

enum perf_mode {
	PERF_MODE_BOTH,
	PERF_MODE_USER,
	PERF_MODE_KERNEL,
	PERF_MODE_COUNT
};

/* An event's name as perf prints it, such as "cpu_core/cycles/u", in its parts. */
struct perf_name {
	char pmu[32];	    /* In lower case. Empty if none is named. */
	struct event event; /* Its name is empty if it has only a code. */
	bool has_code;
	enum perf_mode mode;
};

/* An event of the file. */
struct perf_count {
	const struct perf_sum *sum;
	struct perf_name name;
	unsigned core_type;
	bool used;
};

/* An event of the file that the formulas use. */
struct perf_match {
	const struct event *event; /* Owned by the metrics. */
	struct value scaled;	   /* To the whole time. */
	double raw, share;
	size_t position; /* Its index among the counts. */
	size_t group;
};

/* The events of one core type: those that the formulas want, and those that the file has. */
struct perf_core {
	unsigned type;
	bool known; /* Whether the CPU model is known, so that raw codes have a meaning. */
	const struct event_set *sets;
	size_t set_count;
	const struct event **wanted; /* Each event of the sets once, and then NULL. */
	struct perf_match *matches;  /* In the order of the file. */
	size_t match_count;
	size_t *group_starts; /* The index of each group's first match. The others follow it. */
	size_t group_count;
};

/* Set the first two members, and leave the rest zeroed. */
struct perfstat {
	const struct catalog *catalog;
	const struct processor *processor; /* NULL if it is unknown. */
	const char *name;		   /* Of the file. */
	struct perf_file file;
	struct perf_count *counts; /* One for each sum. */
	size_t count;
	struct machine machine;
	struct metrics *metrics;
	struct perf_core cores[MACHINE_MAX_CORE_TYPES];
	enum perf_mode mode;
	bool whole_cpus; /* Whether the counts are of CPUs, whatever ran on them. */
	struct plan *plan;
	struct reading *readings; /* One for each group of the plan. */
	struct counted_run run;
	struct notes notes;
	struct arena arena;
};

/* Returns the report on `input`, whose text it modifies, or NULL on failure. In either case, call
 * perfstat_release() once the report is no longer needed. */
struct report *perfstat_report(struct perfstat *perfstat, struct textfile *input,
			       struct error *err);
void perfstat_release(struct perfstat *perfstat);

/* Returns false for an event that no formula could use: an uncore event, or unknown terms. */
bool perf_name_parse(struct perf_name *name, const char *text);

/* Fills one element of `cores` from the metrics and the counts, and marks the counts it uses. */
void perf_match_core(struct perfstat *perfstat, unsigned type);

/* Returns the first match for `event` in `group` that has a count, or NULL. */
const struct perf_match *perf_match_find(const struct perf_core *core, const char *event,
					 size_t group);

/* Returns why perf has no count of an event, or QUALITY_PENDING if it was not asked for one. */
enum quality perf_match_absence(const struct perf_core *core, const char *event);

/* Returns whether only root can count the event. perf would refuse it to anyone else. */
bool perf_event_is_privileged(const struct event *event);

/* Adds the groups and readings that stalltop itself would have taken to the plan and the run. */
void perf_plan(struct perfstat *perfstat);

/* Writes the `perf stat` command that counts all that the formulas use, without a program. */
void perf_command_write(FILE *out, const struct metrics *metrics);

#endif
