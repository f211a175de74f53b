/* Tasks that exited within the interval, summed by name. Only the BPF engine sees them. */
#ifndef STALLTOP_COLLECT_EXITED_TASKS_H
#define STALLTOP_COLLECT_EXITED_TASKS_H

#include "stalltop/collect/bpf_counts.h"
#include "stalltop/collect/process_table.h"

/* Starts zeroed. */
struct exited_tasks {
	struct known_cgroup *cgroups; /* By ID. */
	size_t cgroup_count;
	uint64_t cgroups_listed_ns;
};

/* Adds a task to the snapshot for each name, user and cgroup among the accounts that no row
 * claimed. */
void exited_tasks_report(struct exited_tasks *exited, struct snapshot *snapshot,
			 struct bpf_counts *bpf_counts, const struct process_table *table,
			 const struct demand *demand);
void exited_tasks_free(struct exited_tasks *exited);

#endif
