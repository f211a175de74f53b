#include "quota.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/clock.h"
#include "stalltop/proc/cgroup.h"
#include "stalltop/proc/file.h"

#define LIMIT_RECHECK_NS (10 * NS_PER_S)

/* The tightest limit on the processes that have the same memberships. */
struct quota {
	char *memberships;
	char *directory; /* Of the cgroup that sets it. NULL if there is no limit. */
	struct value cpus;
	uint64_t checked_ns, sampled_ns;
	struct delta_counter periods, throttled;
};

/* 0 if the cgroup has no limit of its own. */
static double own_limit(const struct cgroup_directory *directory)
{
	char text[64];
	char *cursor = text;

	if (!directory->unified) {
		const long long quota =
			file_read_integer(-1, "%s/cpu.cfs_quota_us", directory->path);

		return quota <= 0
			       ? 0
			       : (double)quota / (double)file_read_integer(100000,
									   "%s/cpu.cfs_period_us",
									   directory->path);
	}
	file_read(text, sizeof(text), "%s/cpu.max", directory->path);

	const double quota = strtod(cursor, &cursor), period = strtod(cursor, NULL);

	return quota > 0 && period > 0 ? quota / period : 0;
}

static void find_limit(struct quota *quota, const char *mountinfo)
{
	struct cgroup_directory directory =
		cgroup_directory_of(quota->memberships, "cpu", mountinfo);
	char *before = quota->directory;

	quota->directory = NULL;
	quota->cpus = directory.path ? value_measured(0) : value_absent(QUALITY_UNSUPPORTED);
	for (bool more = directory.path != NULL; more; more = cgroup_directory_ascend(&directory)) {
		const double cpus = own_limit(&directory);

		if (cpus > 0 && (!quota->directory || cpus < quota->cpus.number)) {
			free(quota->directory);
			quota->directory = xstrdup(directory.path);
			quota->cpus.number = cpus;
		}
	}
	if (!before || !quota->directory || strcmp(before, quota->directory) != 0)
		delta_counter_forget(&quota->periods);
	free(before);
	free(directory.path);
}

static void read_throttling(struct quota *quota)
{
	char text[1024];

	file_read(text, sizeof(text), "%s/cpu.stat", quota->directory);

	const char *periods = file_find_value(text, "nr_periods");
	const char *throttled = file_find_value(text, "nr_throttled");

	if (periods && throttled) {
		delta_counter_advance(&quota->periods, strtoull(periods, NULL, 10));
		delta_counter_advance(&quota->throttled, strtoull(throttled, NULL, 10));
	} else {
		delta_counter_forget(&quota->periods);
	}
}

static struct quota *quota_for(struct quotas *quotas, const char *memberships)
{
	for (size_t i = 0; i < quotas->count; i++)
		if (strcmp(quotas->list[i].memberships, memberships) == 0)
			return &quotas->list[i];

	quotas->list = xreallocarray(quotas->list, quotas->count + 1, sizeof(*quotas->list));
	quotas->list[quotas->count] = (struct quota){ .memberships = xstrdup(memberships) };
	return &quotas->list[quotas->count++];
}

void quotas_describe(struct quotas *quotas, const struct process_table *table,
		     struct process *process, struct task_sample *task)
{
	struct quota *quota = quota_for(quotas, process_memberships(process, table->now_ns));
	struct value *share = &task->figures[FIGURE_THROTTLED_SHARE];

	if (!quotas->mountinfo)
		quotas->mountinfo = file_read_all("/proc/self/mountinfo");
	if (!quota->checked_ns || table->now_ns - quota->checked_ns > LIMIT_RECHECK_NS) {
		quota->checked_ns = table->now_ns;
		find_limit(quota, quotas->mountinfo);
	}
	if (quota->directory && quota->sampled_ns != table->now_ns)
		read_throttling(quota);
	quota->sampled_ns = table->now_ns;

	/* No limit is not a limit of 0, and there is nothing to measure; but it throttles nothing.
	 */
	task->figures[FIGURE_QUOTA_CPUS] =
		quota->directory ? quota->cpus : value_absent(QUALITY_UNSUPPORTED);
	*share = quota->directory ? delta_counter_value(&quota->periods, 1) : quota->cpus;
	if (quota->directory && value_known(*share) && share->number > 0)
		share->number = delta_counter_value(&quota->throttled, 1).number / share->number;
}

static void keep_sampled(struct quotas *quotas, uint64_t sampled_ns)
{
	size_t kept = 0;

	for (size_t i = 0; i < quotas->count; i++) {
		if (quotas->list[i].sampled_ns == sampled_ns) {
			quotas->list[kept++] = quotas->list[i];
		} else {
			free(quotas->list[i].memberships);
			free(quotas->list[i].directory);
		}
	}
	quotas->count = kept;
}

void quotas_prune(struct quotas *quotas, const struct process_table *table)
{
	keep_sampled(quotas, table->now_ns);
}

void quotas_free(struct quotas *quotas)
{
	keep_sampled(quotas, 0);
	free(quotas->list);
	free(quotas->mountinfo);
}
