/* Whether this CPU's events count what they should, tried on workloads with known behaviour. */
#ifndef STALLTOP_CMD_DOCTOR_VERIFY_VERIFY_H
#define STALLTOP_CMD_DOCTOR_VERIFY_VERIFY_H

#include "stalltop/metric/metrics.h"
#include "stalltop/model/snapshot.h"

enum workload {
	WORKLOAD_CPUBOUND, /* The baseline, with which the others are compared. */
	WORKLOAD_MEMBOUND,
	WORKLOAD_TLBHEAVY,
	WORKLOAD_FRONTEND,
	WORKLOAD_BRANCHY,
	WORKLOAD_COREBOUND,
	WORKLOAD_SPINNER,
	WORKLOAD_COUNT
};

const char *workload_name(enum workload workload); /* Its thread has this name too. */

/* One workload on one core type. */
struct workload_run {
	const char *skipped_for;  /* Why it did not take place, or NULL. */
	struct reading *readings; /* One for each group of the plan. Other core types' are empty. */
	double cpu_seconds, sys_seconds; /* While the always-on group was enabled. */
};

enum outcome {
	OUTCOME_PASSED,
	OUTCOME_FAILED,
	OUTCOME_SKIPPED,
	OUTCOME_COUNT
};

/* An expectation, applied to one workload. */
struct check_result {
	const char *id;
	enum workload workload;
	enum outcome outcome;
	const char *figure;	     /* A formula over columns. */
	const char *expected;	     /* A formula over "seen" and "calm", or a list of verdicts. */
	const char *reason;	     /* Why that is expected. */
	struct value seen, baseline; /* The figure in this workload, and in WORKLOAD_CPUBOUND. */
	bool of_verdict;	     /* Whether it expects a verdict, and not a range. */
	const char *verdict;	     /* The ID of the one seen. May be NULL. */
	const char *skipped_for;     /* NULL unless it was skipped. */
};

/* A passed check confirms an event if it would have failed with that event stuck at 0. A failed
 * check implicates every event that its figure depends on. */
enum event_status {
	EVENT_STATUS_NOT_CHECKED,
	EVENT_STATUS_VERIFIED,
	EVENT_STATUS_SUSPECT,
	EVENT_STATUS_MIXED, /* Both confirmed and implicated. */
	EVENT_STATUS_COUNT
};

struct event_result {
	const struct event *event;
	enum event_status status;
	struct value per_second[WORKLOAD_COUNT]; /* Its count, over the time that it was running. */
	const struct check_result **checks;	 /* Those that confirm or implicate it. */
	size_t check_count;
};

struct core_result {
	struct workload_run runs[WORKLOAD_COUNT];
	struct check_result *checks;
	size_t check_count;
	struct event_result *events; /* Each event of the core type's groups, once. */
	size_t event_count;
};

/* Starts zeroed but for the metrics and the plan, which must outlive it. */
struct verification {
	const struct metrics *metrics;
	const struct plan *plan;
	struct core_result cores[MACHINE_MAX_CORE_TYPES];
	size_t outcomes[OUTCOME_COUNT]; /* How many checks had each. */
	struct arena arena;
};

/* Fills in the runs, which keeps one CPU busy for a few seconds. Needs hardware counters. */
int verification_measure(struct verification *verification, struct error *err);

/* Fills in the rest from the runs. No I/O. */
int verification_judge(struct verification *verification, struct error *err);

/* Whether some check passed and none failed. */
bool verification_passed(const struct verification *verification);
void verification_free(struct verification *verification);

const char *outcome_name(enum outcome outcome);
const char *event_status_name(enum event_status status);

#endif
