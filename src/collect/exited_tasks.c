/* Sums the BPF counts of exited tasks by name, user and cgroup. */
#include "exited_tasks.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/proc/cgroup.h"

#define ROOT_CGROUP_ID 1
#define MAX_ANCESTORS 16
#define RELIST_NS (2 * NS_PER_S)

struct known_cgroup {
	uint64_t id;
	char *path;
};

struct exited_task {
	const struct bpf_task *bpf_task;
	const char *cgroup; /* NULL unless demanded. */
};

void exited_tasks_free(struct exited_tasks *exited)
{
	for (size_t i = 0; i < exited->cgroup_count; i++)
		free(exited->cgroups[i].path);
	free(exited->cgroups);
	*exited = (struct exited_tasks){ 0 };
}

static void add_cgroup(void *context, uint64_t id, const char *path)
{
	struct exited_tasks *exited = context;

	*ARRAY_PUSH(exited->cgroups, exited->cgroup_count) =
		(struct known_cgroup){ id, text_clean(path, CGROUP_MAX_BYTES) };
}

static const char *path_of_id(const struct exited_tasks *exited, uint64_t id)
{
	for (size_t i = 0; i < exited->cgroup_count; i++)
		if (exited->cgroups[i].id == id)
			return exited->cgroups[i].path;
	return NULL;
}

/* Under cgroup v1, or once its cgroup has been removed, a task is put with its nearest ancestor. */
static const char *cgroup_of(const struct exited_tasks *exited, const struct bpf_task *bpf_task,
			     const struct bpf_counts *bpf_counts, const struct refresh *refresh)
{
	const char *path = path_of_id(exited, bpf_task->totals.cgroup_id);
	pid_t pid = (pid_t)bpf_task->totals.pid;

	for (int i = 0; !path && i < MAX_ANCESTORS; i++) {
		struct process *process = process_table_find(refresh->table, pid);

		if (process)
			return process_cgroup(process, refresh->now_ns);
		bpf_task =
			i == 0 ? bpf_task
			       : bpf_counts_find(bpf_counts, pid, bpf_task->totals.tid ? pid : 0);
		if (!bpf_task)
			break;
		pid = (pid_t)bpf_task->totals.parent;
	}
	return path ? path : "/";
}

static void learn_cgroups(struct exited_tasks *exited, const struct bpf_counts *bpf_counts,
			  uint64_t now_ns)
{
	for (size_t i = 0; i < bpf_counts->count && now_ns - exited->cgroups_listed_ns >= RELIST_NS;
	     i++) {
		const struct bpf_task *bpf_task = &bpf_counts->tasks[i];

		if (!bpf_task->claimed && bpf_task->totals.cgroup_id != ROOT_CGROUP_ID &&
		    !path_of_id(exited, bpf_task->totals.cgroup_id)) {
			exited_tasks_free(exited);
			cgroup_each(add_cgroup, exited);
			exited->cgroups_listed_ns = now_ns;
		}
	}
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

static void add_sum(struct snapshot *snapshot, const struct exited_task *tasks, size_t count,
		    uint64_t interval_ns)
{
	const struct charge *first = &tasks->bpf_task->totals;
	char *name = text_clean(first->name, NAME_MAX_BYTES);
	struct task_sample task = task_sample_blank(QUALITY_UNSUPPORTED);
	struct value *figures = task.figures;
	struct readings readings = { 0 };

	/* The hash keeps a sum in the same row from one snapshot to the next. */
	task.id.start_ticks = text_hash(
		text_hash(2 * (uint64_t)first->uid + first->launched + 1, name), tasks->cgroup);
	task.parent = (pid_t)first->parent;
	task.uid = first->uid;
	task.name = name;
	task.cgroup = tasks->cgroup;
	task.state = 'X';
	task.ran = true;
	task.interval_ns = interval_ns;
	task.launched = first->launched;
	figures[FIGURE_CPU_SECONDS] = figures[FIGURE_SYS_SECONDS] = value_measured(0);
	figures[FIGURE_FAULTS] = figures[FIGURE_SWITCHES] = value_measured(0);
	for (size_t i = 0; i < count; i++) {
		const struct bpf_task *bpf_task = tasks[i].bpf_task;

		task.summed++;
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
	free(name);
}

void exited_tasks_add(struct exited_tasks *exited, struct snapshot *snapshot,
		      const struct bpf_counts *bpf_counts, const struct refresh *refresh)
{
	struct exited_task *tasks = NULL;
	size_t count = 0;

	if (snapshot->cgroups)
		learn_cgroups(exited, bpf_counts, refresh->now_ns);
	for (size_t i = 0; i < bpf_counts->count; i++) {
		const struct bpf_task *bpf_task = &bpf_counts->tasks[i];

		/* It can also have exited between the end of the interval and the scan. */
		if (!bpf_task->claimed &&
		    (bpf_task->totals.exited ||
		     !process_table_find(refresh->table, (pid_t)bpf_task->totals.pid)))
			*ARRAY_PUSH(tasks, count) = (struct exited_task){
				bpf_task,
				snapshot->cgroups ? cgroup_of(exited, bpf_task, bpf_counts, refresh)
						  : NULL,
			};
	}
	if (count > 0)
		qsort(tasks, count, sizeof(*tasks), by_kind);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && by_kind(&tasks[first], &tasks[end]) == 0)
			end++;
		add_sum(snapshot, &tasks[first], end - first, bpf_counts->interval_ns);
	}
	free(tasks);
}
