/* Figures from the files of cgroups: memory in use, CPU quotas and throttling. */
#ifndef STALLTOP_COLLECT_CGROUPS_H
#define STALLTOP_COLLECT_CGROUPS_H

#include "process_table.h"

/* Starts zeroed. Throttling is the difference between two reads, so it is pending unless the same
 * cgroup was read at the end of the interval before. */
struct cgroup_watch {
	struct cgroup_mounts *mounts;
	void *limits, *earlier_limits; /* Trees of tsearch(), for this interval and the last. */
	bool has_baseline;
};

/* Call it as an interval begins. When the demand first asks for samples of cgroups, it reads those
 * of all selected processes, so that the first snapshot has their throttling. */
void cgroup_watch_begin(struct cgroup_watch *watch, const struct refresh *refresh);

/* Sets a task's quota and throttling. `memberships` is the text of its /proc/PID/cgroup. */
void cgroup_watch_describe(struct cgroup_watch *watch, const char *memberships, uint64_t now_ns,
			   struct task_sample *task);

/* Adds the samples of cgroups to the snapshot, if they are demanded, and ends the interval. */
void cgroup_watch_sample(struct cgroup_watch *watch, struct snapshot *snapshot,
			 const struct refresh *refresh);

void cgroup_watch_free(struct cgroup_watch *watch);

#endif
