/* Sums the tasks that exited in the interval by name, user and cgroup. Only BPF sees them. */
#include "snapshot_builder.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"

#define ROOT_CGROUP_ID 1
#define MAX_ANCESTORS 16
#define RELIST_NS (2 * NS_PER_S)

struct exited_task {
	const struct bpf_task *bpf_task;
	const char *cgroup; /* NULL unless demanded. */
	pid_t ancestor;
};

/* Returns the nearest process that outlasts the task: a thread's own, or else an ancestor. */
static pid_t lasting_ancestor(const struct snapshot_builder *builder,
			      const struct bpf_task *bpf_task)
{
	const struct process_table *table = builder->refresh->table;
	const bool threads = bpf_task->totals.tid != 0;
	pid_t pid = (pid_t)(threads ? bpf_task->totals.pid : bpf_task->totals.parent);

	for (int i = 0; i < MAX_ANCESTORS && !process_table_find(table, pid); i++) {
		bpf_task = bpf_counts_find(&builder->placement->bpf_counts, pid, threads ? pid : 0,
					   false);
		if (!bpf_task)
			break;
		pid = (pid_t)bpf_task->totals.parent;
	}
	return pid;
}

/* Under cgroup v1, or once its cgroup has been removed, a task is put with its nearest ancestor. */
static const char *cgroup_of(const struct snapshot_builder *builder,
			     const struct bpf_task *bpf_task, struct cgroup_list *cgroups)
{
	const uint64_t id = bpf_task->totals.cgroup_id, now_ns = builder->refresh->now_ns;
	pid_t pid = (pid_t)bpf_task->totals.pid;
	const char *path = cgroup_list_find(cgroups, id);

	if (!path && id != ROOT_CGROUP_ID && now_ns - cgroups->read_ns >= RELIST_NS) {
		cgroup_list_read(cgroups, CGROUP_MAX_BYTES, now_ns);
		path = cgroup_list_find(cgroups, id);
	}
	for (int i = 0; !path && i < MAX_ANCESTORS; i++) {
		struct process *process = process_table_find(builder->refresh->table, pid);

		if (process)
			return process_cgroup(process, now_ns);
		if (i > 0)
			bpf_task = bpf_counts_find(&builder->placement->bpf_counts, pid,
						   bpf_task->totals.tid ? pid : 0, false);
		if (!bpf_task)
			break;
		pid = (pid_t)bpf_task->totals.parent;
	}
	/* A copy, because the next task may cause the list to be read again. */
	return path ? arena_strdup(&builder->refresh->snapshot->arena, path) : "/";
}

static int by_kind(const void *a, const void *b)
{
	const struct exited_task *first = a, *second = b;
	const struct charge *one = &first->bpf_task->totals, *other = &second->bpf_task->totals;
	const int order = strcmp(one->name, other->name);

	if (order != 0)
		return order;
	if (one->uid != other->uid)
		return COMPARE(one->uid, other->uid);
	if (one->launched != other->launched)
		return one->launched ? 1 : -1;
	return first->cgroup ? strcmp(first->cgroup, second->cgroup) : 0;
}

static int by_kind_and_ancestor(const void *a, const void *b)
{
	const struct exited_task *first = a, *second = b;
	const int order = by_kind(a, b);

	return order != 0 ? order : COMPARE(first->ancestor, second->ancestor);
}

/* Returns the ancestor that started most of the tasks, which are sorted by it. */
static pid_t commonest_ancestor(const struct exited_task *tasks, size_t count)
{
	size_t best = 0, most = 0;

	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && tasks[end].ancestor == tasks[first].ancestor)
			end++;
		if (end - first > most) {
			best = first;
			most = end - first;
		}
	}
	return tasks[best].ancestor;
}

static void add_sum(struct snapshot *snapshot, const struct exited_task *tasks, size_t count,
		    uint64_t interval_ns)
{
	const struct charge *first = &tasks->bpf_task->totals;
	const char *name = text_clean_in(&snapshot->arena, first->name, NAME_MAX_BYTES);
	struct task_sample task = task_sample_blank(QUALITY_UNSUPPORTED);
	struct value *figures = task.figures;
	struct readings readings = { 0 };

	task.parent = commonest_ancestor(tasks, count);
	task.uid = first->uid;
	task.name = name;
	task.cgroup = tasks->cgroup;
	task.state = 'X';
	task.ran = true;
	task.summed = (unsigned)count;
	task.interval_ns = interval_ns;
	task.launched = first->launched;
	task.id.start_ticks = task_sample_sum_key(&task);
	figures[FIGURE_CPU_SECONDS] = figures[FIGURE_SYS_SECONDS] = value_measured(0);
	figures[FIGURE_FAULTS] = figures[FIGURE_SWITCHES] = value_measured(0);
	for (size_t i = 0; i < count; i++) {
		const struct bpf_task *bpf_task = tasks[i].bpf_task;

		figures[FIGURE_CPU_SECONDS].number += ns_to_seconds(bpf_task->totals.cpu_ns);
		figures[FIGURE_SYS_SECONDS].number += ns_to_seconds(bpf_task->totals.sys_ns);
		figures[FIGURE_FAULTS].number += (double)bpf_task->totals.faults;
		figures[FIGURE_SWITCHES].number += (double)bpf_task->totals.switches;
		readings_add_all(&readings, &bpf_task->readings);
	}
	if (figures[FIGURE_SYS_SECONDS].number > figures[FIGURE_CPU_SECONDS].number)
		figures[FIGURE_SYS_SECONDS] = figures[FIGURE_CPU_SECONDS];
	figures[FIGURE_COVERED_SECONDS] = figures[FIGURE_CPU_SECONDS];
	task.readings = readings.list;
	task.reading_count = readings.count;
	snapshot_add_task(snapshot, &task);
	free(readings.list);
}

void snapshot_builder_add_exited(const struct snapshot_builder *builder,
				 struct cgroup_list *cgroups)
{
	const struct bpf_counts *bpf_counts = &builder->placement->bpf_counts;
	struct snapshot *snapshot = builder->refresh->snapshot;
	struct exited_task *tasks = NULL;
	size_t count = 0;

	for (size_t i = 0; i < bpf_counts->count; i++) {
		const struct bpf_task *bpf_task = &bpf_counts->tasks[i];

		/* A task can also have exited between the end of the interval and the scan. */
		if (bpf_task->claimed ||
		    (!bpf_task->totals.exited &&
		     process_table_find(builder->refresh->table, (pid_t)bpf_task->totals.pid)))
			continue;
		*ARRAY_PUSH(tasks, count) = (struct exited_task){
			bpf_task,
			snapshot->cgroups ? cgroup_of(builder, bpf_task, cgroups) : NULL,
			lasting_ancestor(builder, bpf_task),
		};
	}
	ARRAY_SORT(tasks, count, by_kind_and_ancestor);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && by_kind(&tasks[first], &tasks[end]) == 0)
			end++;
		add_sum(snapshot, &tasks[first], end - first, bpf_counts->interval_ns);
	}
	free(tasks);
}
