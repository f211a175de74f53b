/* Tasks that exited within the interval, summed by name. Only the BPF engine sees them. */
#ifndef STALLTOP_COLLECT_EXITED_TASKS_H
#define STALLTOP_COLLECT_EXITED_TASKS_H

#include "process_table.h"

/* Starts zeroed. */
struct exited_tasks {
	struct known_cgroup *cgroups;
	size_t cgroup_count;
	uint64_t cgroups_listed_ns;
};

/* Adds a task to the snapshot for each name, user and cgroup among the BPF entries that no
 * other task has claimed. */
void exited_tasks_add(struct exited_tasks *exited, struct snapshot *snapshot,
		      const struct bpf_counts *bpf_counts, const struct refresh *refresh);
void exited_tasks_free(struct exited_tasks *exited);

#endif
