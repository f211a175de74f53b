/* Decides which tasks have counters. Each costs descriptors and slows context switches, so the
 * busiest come first and the idle lose theirs. */
#ifndef STALLTOP_COLLECT_ATTACH_H
#define STALLTOP_COLLECT_ATTACH_H

#include "process_table.h"

struct attach_policy {
	const struct group_spec *spec;
	size_t descriptors;
	bool keeps_idle;  /* Then descriptors go to whoever comes first. */
	bool can_inherit; /* The kernel can follow new threads without following children. */
	uint64_t now_ns, interval_ns; /* The end and the length of the interval just read. */
};

/* Call it just after the counters were read, so that closing one loses nothing. */
void attach_rebalance(struct process_table *table, const struct demand *demand,
		      const struct attach_policy *policy);

/* Attaches, for the rest of the interval, to the tasks with a high switch rate. */
void attach_high_switch_rate(struct process_table *table, const struct group_spec *spec);

#endif
