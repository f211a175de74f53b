/* Tasks that exited within the interval, summed by name. Only the BPF engine sees them. */
#ifndef STALLTOP_COLLECT_EXITED_TASKS_H
#define STALLTOP_COLLECT_EXITED_TASKS_H

#include "stalltop/collect/bpf_counts.h"
#include "stalltop/collect/process_table.h"

/* Starts zeroed. */
struct departed {
	struct known_cgroup *cgroups; /* By ID. */
	size_t cgroup_count;
	uint64_t cgroups_listed_ns;
};

/* Adds a task to the snapshot for each name, user and cgroup among the accounts that no row
 * claimed. */
void departed_report(struct departed *departed, struct snapshot *snapshot, struct ledger *ledger,
		     const struct census *census, const struct demand *demand);
void departed_free(struct departed *departed);

#endif
