/* Decides which tasks are sampled, and when. The inspected task is profiled continuously. Where
 * there is no PMU, the busiest other tasks are sampled in bursts as the budget allows, to estimate
 * their figures, and each keeps its last estimate between bursts. */
#ifndef STALLTOP_COLLECT_PROFILING_H
#define STALLTOP_COLLECT_PROFILING_H

#include "process_table.h"
#include "stalltop/collect/collect.h"
#include "stalltop/profile/profiler.h"

/* Must not move once it is initialised. */
struct profiling {
	struct sampling_budget budget; /* Shared by the profile and the bursts. */

	struct task_id inspected;
	struct profiler_options options;
	struct profiler *profiler; /* NULL while no task is inspected, so no symbols are loaded. */
	enum quality refusal;	   /* QUALITY_MEASURED unless the kernel refused to sample. */
	bool omits_threads;	   /* More of its threads ran than can be sampled. */

	struct estimated_task *tasks;
	size_t count;
	struct workers *burst_workers;
	int skid_check; /* The last result of estimator_check(), or -EAGAIN before the first. */
	uint64_t checked_ns;
};

void profiling_init(struct profiling *profiling, const struct collect_options *options);
void profiling_free(struct profiling *profiling);

/* Returns whether figures are estimated under this plan. */
bool profiling_estimates(const struct profiling *profiling, const struct plan *plan);

/* Call it every PROFILER_DRAIN_MS while a task is inspected. It starts on a new task at once. */
void profiling_tick(struct profiling *profiling, const struct refresh *refresh);

/* Adds the inspected task's profile and every task's estimates to the snapshot, and starts the next
 * bursts. The snapshot's tasks must be sorted busiest first. */
void profiling_add(struct profiling *profiling, const struct refresh *refresh);

/* Starts bursts, in the middle of an interval, on processes that have become busy since it began.
 */
void profiling_start_newly_busy(struct profiling *profiling, const struct refresh *refresh);

#endif
