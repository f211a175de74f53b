/* Without a PMU: which tasks to sample for an estimate, and when. The busiest take turns under a
 * fixed budget, and each keeps its last estimate in between. */
#ifndef STALLTOP_COLLECT_ESTIMATES_H
#define STALLTOP_COLLECT_ESTIMATES_H

#include "stalltop/collect/process_table.h"

struct estimates {
	const struct machine *machine;
	bool enabled;
	/* Whether the method suits this CPU is found out when first needed. */
	bool suits, unsuitable;
	unsigned failures;
	uint64_t checked_ns;
	double budget; /* In samples. */
	struct workers *workers;
	struct subject *subjects;
	size_t count;
};

void estimates_init(struct estimates *estimates, const struct machine *machine, bool enabled);
void estimates_free(struct estimates *estimates);

/* Whether estimates are made under this plan. */
bool estimates_apply(const struct estimates *estimates, const struct plan *plan);

/* Sets the estimated figures of every task, and starts sampling those whose turn it is. The tasks
 * have to be in order, busiest first. */
void estimates_add(struct estimates *estimates, struct snapshot *snapshot,
		   const struct process_table *table, const struct demand *demand);

/* Within an interval: starts on processes that have turned busy since it began. */
void estimates_catch_newcomers(struct estimates *estimates, const struct process_table *table,
			       const struct demand *demand, const struct plan *plan);

#define estimates_set_figures estimate_set_figures

#endif
