/* Decides which tasks are sampled for an estimate where there is no PMU, and when. The busiest are
 * sampled in bursts as the budget allows, and each keeps its last estimate in between. */
#ifndef STALLTOP_COLLECT_ESTIMATES_H
#define STALLTOP_COLLECT_ESTIMATES_H

#include "process_table.h"
#include "stalltop/profile/profiler.h"

struct estimates {
	const struct machine *machine;
	bool enabled;
	int skid_check; /* What estimator_check() last returned, which is asked when first needed.
			 */
	uint64_t now_ns, checked_ns; /* When the interval began, and that of the last check. */
	struct sampling_budget budget;
	struct workers *workers;
	struct estimated_task *tasks;
	size_t count;
	struct task_id inspected;
	struct profiler *inspected_profiler;
};

void estimates_init(struct estimates *estimates, const struct machine *machine, bool enabled);
void estimates_free(struct estimates *estimates);

/* Whether estimates are made under this plan. */
bool estimates_apply(const struct estimates *estimates, const struct plan *plan);

/* Sets the estimated figures of every task, and starts the bursts that are next. The tasks must be
 * in order, busiest first. */
void estimates_add(struct estimates *estimates, struct snapshot *snapshot,
		   const struct process_table *table, const struct demand *demand, uint64_t now_ns);

/* Within an interval, starts bursts on processes that have become busy since it began. */
void estimates_catch_newcomers(struct estimates *estimates, const struct process_table *table,
			       const struct demand *demand, const struct plan *plan);

/* The inspected task is sampled all the time by `profiler`, so its estimates come from there and it
 * gets no bursts. Pass NULL before freeing that profiler. */
void estimates_set_inspected(struct estimates *estimates, struct task_id task,
			     struct profiler *profiler);

#endif
