/* Reads the quotas, throttling and memory of cgroups, each file at most once in an interval. */
#include "cgroups.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/proc/cgroup.h"

#define LIMIT_RECHECK_NS (10 * NS_PER_S)

/* One cgroup's own CPU quota. */
struct cpu_limit {
	char *directory;
	double cpus; /* 0 if there is none. */
	uint64_t checked_ns;
	struct delta_counter periods, throttled;
};

static int compare_limits(const void *a, const void *b)
{
	return strcmp(((const struct cpu_limit *)a)->directory,
		      ((const struct cpu_limit *)b)->directory);
}

static void free_limit(void *limit)
{
	free(((struct cpu_limit *)limit)->directory);
	free(limit);
}

static void read_limit(struct cpu_limit *limit, const struct cgroup_directory *directory,
		       uint64_t now_ns)
{
	uint64_t periods, throttled;

	if (!limit->checked_ns || now_ns - limit->checked_ns > LIMIT_RECHECK_NS) {
		limit->cpus = cgroup_read_cpu_limit(directory);
		limit->checked_ns = now_ns;
	}
	if (limit->cpus > 0 && cgroup_read_throttling(directory, &periods, &throttled)) {
		delta_counter_advance(&limit->periods, periods);
		delta_counter_advance(&limit->throttled, throttled);
	} else {
		limit->periods = delta_counter_unknown;
	}
}

/* Returns the limit, which is read unless it was already in this interval. */
static const struct cpu_limit *limit_of(struct cgroup_watch *watch,
					const struct cgroup_directory *directory, uint64_t now_ns)
{
	const struct cpu_limit key = { .directory = directory->path };
	struct cpu_limit **found = tfind(&key, &watch->limits, compare_limits);
	struct cpu_limit *limit;

	if (found)
		return *found;
	if ((found = tfind(&key, &watch->earlier_limits, compare_limits))) {
		limit = *found;
		tdelete(&key, &watch->earlier_limits, compare_limits);
	} else {
		limit = xcalloc(1, sizeof(*limit));
		limit->directory = xstrdup(directory->path);
		limit->periods = delta_counter_unknown;
	}
	read_limit(limit, directory, now_ns);
	or_abort(tsearch(limit, &watch->limits, compare_limits));
	return limit;
}

static struct value throttled_share(const struct cpu_limit *limit)
{
	struct value share = delta_counter_value(&limit->periods, 1);

	if (value_or_zero(share) > 0)
		share.number = delta_counter_value(&limit->throttled, 1).number / share.number;
	return share;
}

/* Sets quota and throttling from the tightest limit at or above `directory`, and frees that. */
static void set_quota(struct cgroup_watch *watch, struct cgroup_directory directory,
		      uint64_t now_ns, struct value *figures)
{
	const struct cpu_limit *tightest = NULL;

	figures[FIGURE_QUOTA_CPUS] = figures[FIGURE_THROTTLED_SHARE] =
		value_absent(QUALITY_UNSUPPORTED);
	if (!directory.path)
		return;
	do {
		const struct cpu_limit *limit = limit_of(watch, &directory, now_ns);

		if (limit->cpus > 0 && (!tightest || limit->cpus < tightest->cpus))
			tightest = limit;
	} while (cgroup_directory_ascend(&directory));
	free(directory.path);

	/* Without a limit there is no quota to show, but nothing is throttled either. */
	if (tightest)
		figures[FIGURE_QUOTA_CPUS] = value_measured(tightest->cpus);
	figures[FIGURE_THROTTLED_SHARE] = tightest ? throttled_share(tightest) : value_measured(0);
}

static const struct cgroup_mounts *mounts_of(struct cgroup_watch *watch)
{
	if (!watch->mounts)
		watch->mounts = cgroup_mounts_read();
	return watch->mounts;
}

/* Forgets the cgroups that were not read since the last call. */
static void end_interval(struct cgroup_watch *watch)
{
	tdestroy(watch->earlier_limits, free_limit);
	watch->earlier_limits = watch->limits;
	watch->limits = NULL;
}

void cgroup_watch_begin(struct cgroup_watch *watch, const struct refresh *refresh)
{
	const struct demand *demand = refresh->demand;
	const bool first = demand->cgroup_samples && !watch->has_baseline;
	struct value unused[FIGURE_COUNT];

	watch->has_baseline = demand->cgroup_samples;
	if (!first)
		return;
	for (size_t i = 0; i < refresh->table->count; i++) {
		const struct task_sample *task = &refresh->table->processes[i]->identity;

		if (task->cgroup && task_filter_may_match(&demand->filter, task))
			set_quota(watch, cgroup_directory_at(mounts_of(watch), task->cgroup, "cpu"),
				  refresh->now_ns, unused);
	}
	end_interval(watch);
}

void cgroup_watch_describe(struct cgroup_watch *watch, const char *memberships, uint64_t now_ns,
			   struct task_sample *task)
{
	set_quota(watch, cgroup_find_directory(mounts_of(watch), memberships, "cpu"), now_ns,
		  task->figures);
}

/* The root of cgroup v2 has no memory.current, nor has a cgroup without the controller. */
static struct value memory_of(struct cgroup_watch *watch, const char *path)
{
	const struct cgroup_directory directory =
		cgroup_directory_at(mounts_of(watch), path, "memory");
	const long long bytes = directory.path ? cgroup_read_memory_bytes(&directory) : -ENOENT;

	free(directory.path);
	return bytes >= 0 ? value_measured((double)bytes) : value_unreadable((int)bytes);
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Adds the cgroups of the selected tasks and their ancestors, each once and in order. */
static void list_cgroups(struct snapshot *snapshot, const struct task_filter *filter)
{
	char **paths = NULL;
	size_t count = 0;

	for (size_t i = 0; i < snapshot->task_count; i++) {
		const char *path = snapshot->tasks[i].cgroup;

		if (!path || !task_filter_matches(filter, &snapshot->tasks[i]))
			continue;
		for (int length = 1; path[length - 1]; length++)
			if (length == 1 || path[length] == '/' || !path[length])
				*ARRAY_PUSH(paths, count) = xasprintf("%.*s", length, path);
	}
	if (count > 0)
		qsort(paths, count, sizeof(*paths), compare_paths);
	for (size_t i = 0; i < count; i++) {
		if (i + 1 == count || strcmp(paths[i], paths[i + 1]) != 0)
			snapshot_add_cgroup(snapshot, paths[i]);
		free(paths[i]);
	}
	free(paths);
}

void cgroup_watch_sample(struct cgroup_watch *watch, struct snapshot *snapshot,
			 const struct refresh *refresh)
{
	if (refresh->demand->cgroup_samples)
		list_cgroups(snapshot, &refresh->demand->filter);
	for (size_t i = 0; i < snapshot->cgroup_count; i++) {
		struct cgroup_sample *cgroup = &snapshot->cgroup_samples[i];

		set_quota(watch, cgroup_directory_at(mounts_of(watch), cgroup->path, "cpu"),
			  refresh->now_ns, cgroup->figures);
		cgroup->figures[FIGURE_CGROUP_MEMORY_BYTES] = memory_of(watch, cgroup->path);
	}
	end_interval(watch);
}

void cgroup_watch_free(struct cgroup_watch *watch)
{
	tdestroy(watch->limits, free_limit);
	tdestroy(watch->earlier_limits, free_limit);
	cgroup_mounts_free(watch->mounts);
}
