/* The current plan, and when to make another. */
#ifndef STALLTOP_COLLECT_REPLANNER_H
#define STALLTOP_COLLECT_REPLANNER_H

#include "stalltop/collect/collect.h"
#include "stalltop/perf/task_counters.h"

struct replanner {
	struct perf_access access;
	struct plan_request request; /* Its kernel mode is the one demanded, granted or not. */
	bool kernel_mode_refused;
	const struct plan *plan;
	struct group_spec spec, software_spec;
	uint64_t checked_ns, check_period_ns;
};

/* `replanner` must not move afterwards. */
int replanner_init(struct replanner *replanner, const struct collect_options *options,
		   const struct demand *demand, struct error *err);

/* Other programs take counters and give them back, so a plan that is short of them is tried again
 * now and then. `starved` says that an always-on group was never scheduled in the last interval. */
bool replanner_is_due(const struct replanner *replanner, const struct demand *demand, bool starved);

/* Tries groups on this thread, which nothing else should be counting. Returns a plan that differs
 * from the current one, or NULL. */
const struct plan *replanner_review(struct replanner *replanner, const struct demand *demand);

/* Takes `plan` over. Whatever was opened under the old one has to be closed first. */
void replanner_adopt(struct replanner *replanner, const struct plan *plan);
void replanner_release(struct replanner *replanner);

#endif
