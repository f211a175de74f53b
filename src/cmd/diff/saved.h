/* A report of stat, explain or simulate, read back from its JSON. All of its text is clean. */
#ifndef STALLTOP_CMD_DIFF_SAVED_H
#define STALLTOP_CMD_DIFF_SAVED_H

#include <stdbool.h>

#include "stalltop/base/memory.h"
#include "stalltop/metric/stats.h"

#define SAVED_MAX_MIB 32
#define SAVED_MAX_METRICS 512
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

/* Something that must be the same in two reports for a fair comparison. */
struct saved_condition {
	const char *label;
	const char *text; /* NULL if the report does not say. */
};

struct saved_report {
	const char *name; /* Of its file. */
	const char *origin, *subject;
	const char *verdict; /* NULL if it has none. */
	bool simulated, attached, failed;
	struct saved_condition conditions[SAVED_CONDITIONS]; /* In the same order in all. */
	struct saved_metrics metrics;
	struct saved_metrics functions; /* A simulation's lost cycles, by name and in its order. */
	struct arena arena;
};

/* "-" is standard input. An error names the file and the line. Release it either way. */
int saved_read(struct saved_report *report, const char *path, struct error *err);
void saved_release(struct saved_report *report);

#endif
