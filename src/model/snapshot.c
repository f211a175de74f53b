/* Building, sharing and searching snapshots. */
#include "stalltop/model/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/text.h"

struct task_sample task_sample_blank(enum quality reason)
{
	struct task_sample task = { 0 };

	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
		task.figures[figure] = value_absent(
			figure_info(figure)->flags & OF_TASK ? reason : QUALITY_UNSUPPORTED);
	return task;
}

void task_sample_zero_amounts(struct task_sample *task)
{
	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
		if (figure_info(figure)->flags & ZERO_IF_IDLE)
			task->figures[figure] = value_measured(0);
}

uint64_t program_key(const char *name, const char *cgroup)
{
	/* A name may hold a slash, but no clean text holds a line feed. */
	return text_hash(text_hash(text_hash(TEXT_HASH_START, name), "\n"), cgroup) | 1;
}

uint64_t task_sample_program(const struct task_sample *task)
{
	return program_key(task->process_name ? task->process_name : task->name, task->cgroup);
}

uint64_t task_sample_sum_key(const struct task_sample *task)
{
	return text_hash(text_hash(2 * (uint64_t)task->uid + task->launched + 1, task->name),
			 task->cgroup);
}

struct value task_sample_count(const struct task_sample *task)
{
	const bool estimated =
		task->summed && task->figures[FIGURE_CPU_SECONDS].quality == QUALITY_ESTIMATED;

	return (struct value){ task->summed ? task->summed : 1,
			       estimated ? QUALITY_ESTIMATED : QUALITY_MEASURED };
}

double task_sample_seconds(const struct task_sample *task, const struct snapshot *snapshot)
{
	return ns_to_seconds(task->interval_ns ? task->interval_ns : snapshot->interval_ns);
}

uint64_t interval_tolerance_ns(uint64_t interval_ns)
{
	return interval_ns / 200 + NS_PER_MS;
}

struct snapshot *snapshot_new(const struct plan *plan)
{
	struct snapshot *snapshot = xcalloc(1, sizeof(*snapshot));

	atomic_init(&snapshot->references, 1);
	snapshot->plan = plan_retain(plan);
	return snapshot;
}

static void copy_task(struct task_sample *copy, const struct task_sample *task, struct arena *arena)
{
	const size_t bytes = task->reading_count * sizeof(*task->readings);

	*copy = *task;
	copy->name = arena_strdup(arena, task->name);
	copy->process_name = arena_strdup(arena, task->process_name);
	copy->user = arena_strdup(arena, task->user);
	copy->command = arena_strdup(arena, task->command);
	copy->cgroup = arena_strdup(arena, task->cgroup);
	for (enum attribute i = 0; i < ATTRIBUTE_COUNT; i++)
		copy->attributes[i] = arena_strdup(arena, task->attributes[i]);
	copy->readings = bytes ? arena_copy(arena, task->readings, bytes) : NULL;
}

void snapshot_add_task(struct snapshot *snapshot, const struct task_sample *task)
{
	copy_task(ARRAY_PUSH(snapshot->tasks, snapshot->task_count), task, &snapshot->arena);
}

void snapshot_add_inspected_thread(struct snapshot *snapshot, const struct task_sample *thread)
{
	copy_task(ARRAY_PUSH(snapshot->inspected_threads, snapshot->inspected_thread_count), thread,
		  &snapshot->arena);
}

void snapshot_add_cpu(struct snapshot *snapshot, const struct cpu_sample *cpu)
{
	struct cpu_sample *copy = ARRAY_PUSH(snapshot->cpus, snapshot->cpu_count);

	*copy = *cpu;
	copy_task(&copy->activity, &cpu->activity, &snapshot->arena);
}

struct cgroup_sample *snapshot_add_cgroup(struct snapshot *snapshot, const char *path)
{
	struct cgroup_sample *cgroup = ARRAY_PUSH(snapshot->cgroup_samples, snapshot->cgroup_count);

	cgroup->path = arena_strdup(&snapshot->arena, path);
	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
		cgroup->figures[figure] = value_absent(QUALITY_UNSUPPORTED);
	return cgroup;
}

void snapshot_add_note(struct snapshot *snapshot, const char *id, const char *format, ...)
{
	va_list arguments;
	char note[256];

	va_start(arguments, format);
	vsnprintf(note, sizeof(note), format, arguments);
	va_end(arguments);
	notes_add(&snapshot->notes, &snapshot->arena, id, "%s", note);
}

const struct snapshot *snapshot_retain(const struct snapshot *snapshot)
{
	atomic_fetch_add(&((struct snapshot *)snapshot)->references, 1);
	return snapshot;
}

void snapshot_release(const struct snapshot *snapshot)
{
	struct snapshot *owned = (struct snapshot *)snapshot;

	if (!owned || atomic_fetch_sub(&owned->references, 1) > 1)
		return;
	plan_release(owned->plan);
	arena_free(&owned->arena);
	free(owned->tasks);
	free(owned->inspected_threads);
	free(owned->cpus);
	free(owned->cgroup_samples);
	free(owned);
}

static int compare_with_cgroup(const void *path, const void *cgroup)
{
	return strcmp(path, ((const struct cgroup_sample *)cgroup)->path);
}

const struct cgroup_sample *snapshot_find_cgroup(const struct snapshot *snapshot, const char *path)
{
	if (snapshot->cgroup_count == 0)
		return NULL;
	return bsearch(path, snapshot->cgroup_samples, snapshot->cgroup_count,
		       sizeof(*snapshot->cgroup_samples), compare_with_cgroup);
}

const char *snapshot_user_name(const struct snapshot *snapshot, uid_t uid)
{
	if (snapshot->filter_user && snapshot->filter_uid == uid)
		return snapshot->filter_user;
	for (size_t i = 0; i < snapshot->task_count; i++)
		if (snapshot->tasks[i].uid == uid && !snapshot->tasks[i].unselected)
			return snapshot->tasks[i].user;
	return NULL;
}

bool snapshot_find_user(const struct snapshot *snapshot, const char *name, uid_t *uid)
{
	for (size_t i = 0; i < snapshot->task_count; i++) {
		const struct task_sample *task = &snapshot->tasks[i];

		if (task->user && !task->unselected && strcmp(task->user, name) == 0) {
			*uid = task->uid;
			return true;
		}
	}
	return false;
}

const char *engine_name(enum engine engine)
{
	static const char *const names[] = {
		[ENGINE_AUTO] = "auto", [ENGINE_TASK] = "task", [ENGINE_BPF] = "bpf"
	};

	return names[engine];
}

int task_id_compare(const struct task_id *a, const struct task_id *b)
{
	if (a->pid != b->pid)
		return COMPARE(a->pid, b->pid);
	return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->start_ticks, b->start_ticks);
}
