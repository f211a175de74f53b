/* Sets the figures of quotas and affinity for the tasks and cgroups of each snapshot. */
#ifndef STALLTOP_COLLECT_TASK_LIMITS_H
#define STALLTOP_COLLECT_TASK_LIMITS_H

#include "process_table.h"
#include "stalltop/collect/limits.h"

/* Starts zeroed. */
struct task_limits {
	struct quota_watch quotas;
	struct idle_watch idle;
	bool has_task_baseline, has_cgroup_baseline;
};

/* Call it as an interval begins. */
void task_limits_begin(struct task_limits *limits, const struct refresh *refresh);

/* The snapshot's tasks must be busiest first, and its cgroups listed. */
void task_limits_add(struct task_limits *limits, const struct refresh *refresh);
void task_limits_release(struct task_limits *limits);

#endif
