/* Rows that are not tasks: CPUs and cgroups. Each gets a made-up task, for its ID and its name. */
#ifndef STALLTOP_ANALYSIS_GROUPS_H
#define STALLTOP_ANALYSIS_GROUPS_H

#include "stalltop/analysis/row_store.h"

/* Each adds to an empty list, from the row store's current generation: counts, but no verdicts. */
void groups_list_cpus(struct group_list *list, const struct row_store *store);

/* Sums the tasks that the filter matches, in its cgroup and in each one below. */
void groups_list_cgroups(struct group_list *list, const struct row_store *store,
			 const struct task_filter *filter);

void group_list_release(struct group_list *list); /* Leaves it empty. */

#endif
