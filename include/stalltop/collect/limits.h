/* The figures that tell why a task gets less CPU time than it asks for: the quotas of its cgroups,
 * and how busy the CPUs are that it may use. The collector and `stat` share them. */
#ifndef STALLTOP_COLLECT_LIMITS_H
#define STALLTOP_COLLECT_LIMITS_H

#include "stalltop/model/snapshot.h"
#include "stalltop/proc/cgroup.h"
#include "stalltop/proc/system.h"

/* Follows the throttling of cgroups from one read to the next. Starts zeroed. */
struct quota_watch {
	bool accumulates; /* Throttling counts from a cgroup's first read, and not from its last. */
	struct cgroup_mounts mounts;
	/* The rest is for quotas.c. */
	uint64_t now_ns, expired_ns;
	void *levels, *earlier_levels; /* Trees for tsearch(). */
	bool knows_top, top_is_root;
};

/* What the quotas at and above one cgroup did. Its pointer lasts until the watch next advances. */
struct throttling {
	/* The cgroup whose quota ran out most often, or else the tightest. If a cgroup namespace
	 * hides it, this is the one that was stopped. NULL if there is no quota. */
	struct quota_level *level;
	bool hidden;
	struct value share;   /* Of the quota's periods. */
	struct value seconds; /* For which it was stopped, summed over the CPUs. */
};

/* Starts a round of reads, in which each file is read at most once. */
void quota_watch_advance(struct quota_watch *watch, uint64_t now_ns);

/* Frees the directory's path. Quotas seldom change, so without `fresh` they may be seconds old. */
struct throttling quota_watch_read(struct quota_watch *watch, struct cgroup_directory directory,
				   bool fresh);
void quota_watch_release(struct quota_watch *watch);

/* Tells the quota of a task under it. Call it for all tasks before throttling_set_task(). */
void throttling_add_use(const struct throttling *throttling, double cpus);

/* Sets the figures that a cgroup has too. */
void throttling_set_figures(const struct throttling *throttling, struct value *figures);

/* Sets all figures and attributes of the quota. The task has its CPU and run-queue time, which are
 * for `seconds`. */
void throttling_set_task(const struct throttling *throttling, struct task_sample *task,
			 double seconds, unsigned cpu_count, struct arena *arena);

/* The idle time of each CPU between two reads. Starts zeroed. */
struct idle_watch {
	struct cpu_ticks *before, *after;
	size_t before_count, after_count;
	uint64_t before_ns, after_ns;
};

void idle_watch_read(struct idle_watch *watch);
void idle_watch_release(struct idle_watch *watch); /* Leaves it ready for use. */

/* Adds the CPUs on which the thread may run. Its cpuset is part of that. */
void affinity_add_thread(cpu_set_t *allowed, pid_t tid);

/* Sets the figures and the attribute that describe `allowed`, unless that is empty. */
void affinity_set_task(const cpu_set_t *allowed, const struct idle_watch *watch,
		       struct task_sample *task, struct arena *arena);

#endif
