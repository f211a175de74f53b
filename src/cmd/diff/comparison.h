/* Compares two saved reports: what changed, whether beyond the noise, and which is better. */
#ifndef STALLTOP_CMD_DIFF_COMPARISON_H
#define STALLTOP_CMD_DIFF_COMPARISON_H

#include "stalltop/metric/stats.h"
#include "stalltop/report/report.h"

#define SAVED_CONDITIONS 14

struct saved_metric {
	const char *id;
	struct value value;
	struct stats stats; /* Zeroed for a single run. */
};

struct saved_metrics {
	struct saved_metric *list;
	size_t count;
};

/* A report of stat, explain or simulate, read back from its JSON. All of its text is clean. */
struct saved_report {
	const char *name; /* Of its file. */
	const char *origin, *subject;
	const char *verdict, *limited_by; /* NULL if it has none. */
	bool verdict_estimated, limit_known;
	bool simulated, attached, failed;
	const char *conditions[SAVED_CONDITIONS]; /* NULL where the report does not say. */
	struct saved_metrics metrics;
	struct saved_metrics functions; /* A simulation's lost cycles, sorted by name. */
	struct arena arena;
};

struct change {
	const char *id;
	struct value before, after;
	struct value pct;
	struct value p_value; /* Absent if the noise is unknown. */
	bool beyond_noise;
};

struct changes {
	struct change *list;
	size_t count;
};

struct comparison {
	const struct saved_report *before, *after;
	struct changes metrics;	  /* Those of either report. */
	struct changes functions; /* Those that changed most, in order. */
	const char *better;	  /* "before", "after" or "neither". NULL if it is unknown. */
	const char *decided_by;	  /* The ID of the metric that decided it, or NULL. */
	const char *summary;
	struct notes warnings; /* The conditions that differ between the two. */
	struct arena arena;
};

/* "-" is standard input. An error names the file and the line. Release the report either way. */
int saved_read(struct saved_report *report, const char *path, struct error *err);
void saved_release(struct saved_report *report);

/* Adds a warning for each condition, such as the host, that differs between the two reports. */
void saved_compare_conditions(struct comparison *comparison);

/* Fails if only one of the reports is simulated. The reports must outlive the comparison. Release
 * it even after a failure. */
int comparison_make(struct comparison *comparison, const struct saved_report *before,
		    const struct saved_report *after, struct error *err);
void comparison_release(struct comparison *comparison);

/* Evaluates a formula over before.ID, after.ID, change.ID and p.ID. Returns 1 if it holds, 0 if it
 * does not, -EINVAL if it is invalid, and -ENODATA if it cannot be decided. */
int comparison_test(struct comparison *comparison, const char *text, struct error *err);

struct report *comparison_report(const struct comparison *comparison);

#endif
