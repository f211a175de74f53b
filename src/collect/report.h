/* From the census and the counters to the tasks of a snapshot. */
#ifndef STALLTOP_COLLECT_REPORT_H
#define STALLTOP_COLLECT_REPORT_H

#include "closeup.h"

struct report {
	struct snapshot *snapshot;
	const struct demand *demand;
	const struct meter_kit *kit;
	const struct closeups *closeups;
	/* Results: how many of the wanted tasks that ran went uncounted, by reason. */
	unsigned denied, without_descriptors, not_scheduled;
};

/* Reads the counters. Closes those that have stopped working, so that they are attached anew. */
void report_tasks(struct report *report, struct census *census);

#endif
