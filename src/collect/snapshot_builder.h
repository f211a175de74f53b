/* From the census and the counters to the tasks of a snapshot. */
#ifndef STALLTOP_COLLECT_SNAPSHOT_BUILDER_H
#define STALLTOP_COLLECT_SNAPSHOT_BUILDER_H

#include "drilldown.h"

struct report {
	struct snapshot *snapshot;
	const struct census *census;
	const struct demand *demand;
	const struct meter_kit *kit;
	const struct closeups *closeups;
	struct ledger *ledger;		      /* NULL under the task engine. */
	const struct meter_kit *software_kit; /* What tasks have beside the ledger, or NULL. */
	/* Results: how many of the wanted tasks that ran went uncounted, by reason. */
	unsigned denied, without_descriptors, not_scheduled;
	double taxed_switches; /* Those of the tasks that had counters. */
};

/* Reads the counters. Closes those that have stopped working, so that they are attached anew. */
void report_tasks(struct report *report);

#endif
