/* CPU quotas. A throttled process shows a modest %CPU while it is being held back. */
#ifndef STALLTOP_COLLECT_QUOTA_H
#define STALLTOP_COLLECT_QUOTA_H

#include "stalltop/collect/process_table.h"

/* Starts zeroed. */
struct quotas {
	char *mountinfo;
	struct quota *list;
	size_t count;
};

/* Sets the task's FIGURE_QUOTA_CPUS and FIGURE_THROTTLED_SHARE. The share is pending unless the
 * same cgroup was looked at in the scan before. */
void quotas_describe(struct quotas *quotas, const struct process_table *table,
		     struct process *process, struct task_sample *task);

/* Forgets the cgroups that were not looked at in this scan. */
void quotas_prune(struct quotas *quotas, const struct process_table *table);
void quotas_free(struct quotas *quotas);

#endif
