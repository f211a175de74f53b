/* Decides which tasks have counters. Each costs descriptors and slows context switches, so the
 * busiest come first and the idle lose theirs. */
#ifndef STALLTOP_COLLECT_ATTACH_H
#define STALLTOP_COLLECT_ATTACH_H

#include "process_table.h"

struct attach_policy {
	const struct group_spec *spec;
	size_t descriptors;
	bool keeps_idle;  /* No task loses its counters, so descriptors go to the first to run. */
	bool can_inherit; /* The kernel can follow new threads without following children. */
};

/* Call it just after the counters were read, so that closing one loses nothing. */
void attach_rebalance(const struct refresh *refresh, const struct attach_policy *policy);

/* Opens counters, for the rest of the interval, on the tasks that have a high switch rate. */
void attach_high_switch_rate(struct process_table *table, const struct group_spec *spec);

#endif
