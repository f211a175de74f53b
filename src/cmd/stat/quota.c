/* Notes the CPU quotas that throttled the measured processes during a run. */
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stat.h"

#define NOTEWORTHY_THROTTLED_PCT 1

struct watched_cgroup {
	struct cgroup_directory directory;
	double cpus; /* 0 if it has no quota, or its throttling cannot be read. */
	uint64_t periods, throttled;
};

/* Returns false if the cgroup is watched already, and so its ancestors too. */
static bool watch_cgroup(struct quota_watch *watch, const struct cgroup_directory *directory)
{
	struct watched_cgroup cgroup = { .directory = *directory };

	for (size_t i = 0; i < watch->count; i++)
		if (strcmp(watch->list[i].directory.path, directory->path) == 0)
			return false;
	cgroup.directory.path = xstrdup(directory->path);
	if (cgroup_read_throttling(directory, &cgroup.periods, &cgroup.throttled))
		cgroup.cpus = cgroup_read_cpu_limit(directory);
	*ARRAY_PUSH(watch->list, watch->count) = cgroup;
	return true;
}

void quota_watch_begin(struct quota_watch *watch, const struct members *members)
{
	struct cgroup_mounts mounts = { 0 };

	for (size_t i = 0; i < members->count; i++) {
		if (!member_is_running(&members->list[i], MEMBER_MEASURED))
			continue;

		char *memberships = task_read_all(members->list[i].pid, "cgroup");
		struct cgroup_directory directory =
			cgroup_find_directory(&mounts, memberships, "cpu");

		while (directory.path && watch_cgroup(watch, &directory) &&
		       cgroup_directory_ascend(&directory))
			continue;
		free(directory.path);
		free(memberships);
	}
	cgroup_mounts_free(&mounts);
}

static void note_throttling(struct stat_cmd *cmd, const struct watched_cgroup *cgroup)
{
	const char *path = cgroup->directory.path + cgroup->directory.mount_length;
	uint64_t periods, throttled;

	if (cgroup->cpus == 0 ||
	    !cgroup_read_throttling(&cgroup->directory, &periods, &throttled) ||
	    periods <= cgroup->periods || throttled <= cgroup->throttled)
		return;

	const double pct =
		100 * (double)(throttled - cgroup->throttled) / (double)(periods - cgroup->periods);

	if (pct >= NOTEWORTHY_THROTTLED_PCT)
		notes_add(
			&cmd->notes, &cmd->arena, "cpu_quota",
			"The cgroup %s was held back by a CPU quota of %.0f%%, in %.0f%% of periods.",
			path[0] ? text_clean_in(&cmd->arena, path, CGROUP_MAX_BYTES) : "/",
			100 * cgroup->cpus, pct);
}

void quota_watch_end(struct quota_watch *watch, struct stat_cmd *cmd)
{
	for (size_t i = 0; i < watch->count; i++) {
		note_throttling(cmd, &watch->list[i]);
		free(watch->list[i].directory.path);
	}
	free(watch->list);
}
