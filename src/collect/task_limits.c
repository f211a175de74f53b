/* Reads the quota of every task that ran, and the affinity of those that waited for a CPU. */
#include "task_limits.h"

#include <stdlib.h>

/* A task that waited for less of the interval is not looked into. */
#define WAITING_SHARE 0.05

/* Of the tasks that wait, this many have their cgroup looked up again, in case they have moved. */
#define MAX_RELOCATED 32

/* A thread with less of its process's waiting does not widen the process's affinity. */
#define WAITING_THREAD_SHARE 0.01

#define NOTEWORTHY_THROTTLED_SHARE 0.1

void task_limits_begin(struct task_limits *limits, const struct refresh *refresh)
{
	struct quota_watch *quotas = &limits->quotas;
	const bool tasks = !limits->has_task_baseline;
	const bool cgroups = refresh->demand->cgroup_samples && !limits->has_cgroup_baseline;

	/* Throttling is the difference between two reads, and the next snapshot is to have it. */
	for (size_t i = 0; (tasks || cgroups) && i < refresh->table->count; i++) {
		const struct process *process = refresh->table->processes[i];
		const char *cgroup = process->identity.cgroup;

		if (tasks && process->memberships)
			quota_watch_read(
				quotas,
				cgroup_find_directory(&quotas->mounts, process->memberships, "cpu"),
				false);
		if (cgroups && cgroup &&
		    task_filter_may_match(&refresh->demand->filter, &process->identity))
			quota_watch_read(
				quotas, cgroup_directory_at(&quotas->mounts, cgroup, "cpu"), false);
	}
	if (tasks && !limits->idle.after)
		idle_watch_read(&limits->idle);
	limits->has_task_baseline = true;
	limits->has_cgroup_baseline = refresh->demand->cgroup_samples;
}

static bool waited(const struct task_sample *task, const struct snapshot *snapshot)
{
	return value_or_zero(task->figures[FIGURE_RUNQ_SECONDS]) >=
	       WAITING_SHARE * task_sample_seconds(task, snapshot);
}

static struct process *process_of(const struct refresh *refresh, const struct task_sample *task)
{
	return task->summed ? NULL : process_table_find(refresh->table, task->id.pid);
}

/* A sum of exited tasks has only the path of its cgroup. */
static struct cgroup_directory directory_of(struct cgroup_mounts *mounts,
					    const struct refresh *refresh,
					    const struct task_sample *task, bool relocate)
{
	struct process *process = process_of(refresh, task);

	if (!process)
		return task->cgroup ? cgroup_directory_at(mounts, task->cgroup, "cpu")
				    : (struct cgroup_directory){ 0 };
	if (relocate)
		process->memberships_stale_ns = 0;
	return cgroup_find_directory(mounts, process_memberships(process, refresh->now_ns), "cpu");
}

static void set_affinity(const struct task_limits *limits, const struct refresh *refresh,
			 struct task_sample *task)
{
	const struct process *process = task->id.tid ? NULL : process_of(refresh, task);
	const double least_seconds =
		WAITING_THREAD_SHARE * task->figures[FIGURE_RUNQ_SECONDS].number;
	cpu_set_t allowed;

	CPU_ZERO(&allowed);
	for (size_t i = 0; process && i < process->threads.count; i++) {
		const struct thread *thread = &process->threads.list[i];

		if (value_or_zero(delta_counter_value(&thread->runq_ns, ns_to_seconds(1))) >=
		    least_seconds)
			affinity_add_thread(&allowed, thread->tid);
	}
	if (CPU_COUNT(&allowed) == 0 && !task->summed)
		affinity_add_thread(&allowed, task->id.tid ? task->id.tid : task->id.pid);
	affinity_set_task(&allowed, &limits->idle, task, &refresh->snapshot->arena);
}

/* A light task beside a busy one does not use up the quota. */
static bool uses_up_quota(const struct task_sample *task, const struct snapshot *snapshot)
{
	return 2 * value_or_zero(task->figures[FIGURE_CPU_SECONDS]) >=
	       value_or_zero(task->figures[FIGURE_QUOTA_BUSIEST_CPUS]) *
		       task_sample_seconds(task, snapshot);
}

static void note_throttling(struct snapshot *snapshot, const struct task_filter *filter)
{
	for (size_t i = 0; i < snapshot->task_count; i++) {
		const struct task_sample *task = &snapshot->tasks[i];
		const struct value share = task->figures[FIGURE_THROTTLED_SHARE];

		if (value_or_zero(share) < NOTEWORTHY_THROTTLED_SHARE || !waited(task, snapshot) ||
		    !uses_up_quota(task, snapshot) || !task_filter_matches(filter, task))
			continue;
		/* Notes on different programs must not replace each other in a log. */
		snapshot_add_note(
			snapshot, arena_printf(&snapshot->arena, "cpu_quota:%s", task->name),
			"%s (%d) is held back by a CPU quota of %.0f%%, in %.0f%% of periods.",
			task->name, (int)task->id.pid,
			100 * task->figures[FIGURE_QUOTA_CPUS].number, 100 * share.number);
		return;
	}
}

/* These describe a quota or a wait, so a task that has neither lacks them for good. */
static void clear_details(struct task_sample *task)
{
	static const enum figure details[] = { FIGURE_QUOTA_PERIOD_US, FIGURE_QUOTA_USED_CPUS,
					       FIGURE_QUOTA_BUSIEST_CPUS, FIGURE_ALLOWED_CPUS,
					       FIGURE_ALLOWED_BUSY_SHARE };

	for (size_t i = 0; i < ARRAY_LENGTH(details); i++)
		task->figures[details[i]] = value_absent(QUALITY_UNSUPPORTED);
}

static bool is_read(const struct task_sample *task, const struct demand *demand)
{
	return task->ran || task_id_compare(&task->id, &demand->inspected) == 0;
}

void task_limits_add(struct task_limits *limits, const struct refresh *refresh)
{
	struct snapshot *snapshot = refresh->snapshot;
	struct quota_watch *quotas = &limits->quotas;
	struct throttling *throttlings = xcalloc(snapshot->task_count, sizeof(*throttlings));
	size_t waiting = 0;

	quota_watch_advance(quotas, refresh->now_ns);
	for (size_t i = 0; i < snapshot->task_count; i++) {
		struct task_sample *task = &snapshot->tasks[i];
		const bool waits = waited(task, snapshot);

		clear_details(task);
		if (!is_read(task, refresh->demand))
			continue;
		waiting += waits;
		throttlings[i] = quota_watch_read(quotas,
						  directory_of(&quotas->mounts, refresh, task,
							       waits && waiting <= MAX_RELOCATED),
						  waits);
		throttling_add_use(&throttlings[i],
				   value_or_zero(task->figures[FIGURE_CPU_SECONDS]) /
					   task_sample_seconds(task, snapshot));
	}
	if (waiting > 0)
		idle_watch_read(&limits->idle);
	else
		idle_watch_release(&limits->idle);
	for (size_t i = 0; i < snapshot->task_count; i++) {
		struct task_sample *task = &snapshot->tasks[i];

		if (waited(task, snapshot))
			set_affinity(limits, refresh, task);
		if (is_read(task, refresh->demand))
			throttling_set_task(&throttlings[i], task,
					    task_sample_seconds(task, snapshot),
					    snapshot->system.cpu_count, &snapshot->arena);
	}
	free(throttlings);
	for (size_t i = 0; i < snapshot->cgroup_count; i++) {
		struct cgroup_sample *cgroup = &snapshot->cgroup_samples[i];
		const struct throttling throttling = quota_watch_read(
			quotas, cgroup_directory_at(&quotas->mounts, cgroup->path, "cpu"), false);

		throttling_set_figures(&throttling, cgroup->figures);
	}
	note_throttling(snapshot, &refresh->demand->filter);
}

void task_limits_release(struct task_limits *limits)
{
	quota_watch_release(&limits->quotas);
	idle_watch_release(&limits->idle);
}
