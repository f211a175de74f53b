#include "groups.h"

#include <stdlib.h>
#include <string.h>

#include "cgroup_name.h"
#include "stalltop/base/text.h"
#include "stalltop/proc/cgroup.h"

/* With a PID of 0, these keep the IDs apart from those of any task. */
#define CPU_TID (-1)
#define CGROUP_TID (-2)

struct member {
	const char *path; /* Empty in the root, so that every component follows a slash. */
	const struct row_source *source;
};

struct walk {
	struct group_list *list;
	const struct row_store *store;
	struct aggregate *totals;
};

static const void *copy_to(struct arena *arena, const void *data, size_t size)
{
	return memcpy(arena_alloc(arena, size), data, size);
}

static const char *core_type_name(const struct model *model, unsigned index)
{
	const struct machine *machine = model_machine(model);
	const struct core_type *core = &machine->core_types[index];
	const char *design = model_core_name(model, index);

	if (machine->core_type_count == 1)
		return design;
	if (core->vendor == VENDOR_INTEL)
		return core->atom ? "E-core" : "P-core";
	return design ? design : core->pmu;
}

void groups_list_cpus(struct group_list *list, const struct row_store *store)
{
	const struct generation *current = &store->current;

	for (size_t i = 0; i < current->snapshot->cpu_count; i++) {
		const struct cpu_sample *cpu = &current->snapshot->cpus[i];
		struct task_sample *task = arena_alloc(&list->arena, sizeof(*task));

		*task = cpu->activity;
		task->id = (struct task_id){ .tid = CPU_TID, .start_ticks = cpu->number };
		*ARRAY_PUSH(list->sources, list->count) = (struct row_source){
			.kind = ROW_CPU,
			.task = task,
			.counts = normalizer_read(current->normalizer, task,
						  task_sample_seconds(task, current->snapshot),
						  &list->arena),
			.cpu = cpu,
			.core_type = core_type_name(store->model, cpu->core_type),
		};
	}
}

/* Its ID is a hash of the path, so that it is the same row from one snapshot to the next. */
static struct task_sample *cgroup_task(struct arena *arena, const char *path, size_t length)
{
	struct task_sample *task = arena_alloc(arena, sizeof(*task));

	*task = task_sample_blank(QUALITY_UNSUPPORTED);
	task->cgroup = length > 0 ? memcpy(arena_alloc(arena, length + 1), path, length) : "/";
	task->id = (struct task_id){ .tid = CGROUP_TID,
				     .start_ticks = text_hash(TEXT_HASH_START, task->cgroup) };

	char *name = cgroup_short_name(task->cgroup);

	task->name = arena_strdup(arena, name);
	free(name);
	return task;
}

static struct counts keep_totals(const struct walk *walk)
{
	struct counts counts = aggregate_result(walk->totals, walk->store->current.asleep.seconds);
	const size_t quantity_count = model_quantity_count(walk->store->model);
	struct arena *arena = &walk->list->arena;

	counts.figures = copy_to(arena, counts.figures, FIGURE_COUNT * sizeof(struct value));
	counts.quantities =
		copy_to(arena, counts.quantities, quantity_count * sizeof(struct value));
	return counts;
}

static bool is_within(const struct member *member, const char *path, size_t length)
{
	return strncmp(member->path, path, length) == 0 &&
	       (member->path[length] == '\0' || member->path[length] == '/');
}

/* The cgroup is the first `length` bytes of every member's path. The length of a path bounds the
 * recursion. */
static void add_cgroup(const struct walk *walk, const struct member *members, size_t count,
		       size_t length, const struct task_id *parent)
{
	struct task_sample *task = cgroup_task(&walk->list->arena, members->path, length);
	struct row_source source = { .kind = ROW_CGROUP, .task = task, .parent = parent };

	aggregate_clear(walk->totals);
	aggregate_add(walk->totals, &walk->store->current.asleep);
	for (size_t i = 0; i < count; i++) {
		const struct task_sample *member = members[i].source->task;

		if (member->ran)
			aggregate_add_rates(walk->totals, &members[i].source->counts,
					    walk->store->current.asleep.seconds);
		task->ran |= member->ran;
		source.processes += member->summed ? member->summed : 1;
	}
	source.counts = keep_totals(walk);
	*ARRAY_PUSH(walk->list->sources, walk->list->count) = source;

	for (size_t first = 0, end = 1; first < count; first = end++) {
		const char *path = members[first].path;

		if (path[length] == '\0')
			continue;

		const size_t child_length = length + 1 + strcspn(path + length + 1, "/");

		while (end < count && is_within(&members[end], path, child_length))
			end++;
		add_cgroup(walk, &members[first], end - first, child_length, &task->id);
	}
}

static int compare_paths(const void *a, const void *b)
{
	return cgroup_compare_paths(((const struct member *)a)->path,
				    ((const struct member *)b)->path);
}

static const char *below_root(const char *path)
{
	return path && path[0] == '/' && path[1] ? path : "";
}

void groups_list_cgroups(struct group_list *list, const struct row_store *store,
			 const struct task_filter *filter)
{
	const struct walk walk = { list, store, aggregate_new(store->model) };
	struct member *members = NULL;
	size_t count = 0;

	for (size_t i = 0; i < store->current.count; i++) {
		const struct row_source *source = &store->current.sources[i];
		const struct task_sample *task = source->task;

		if ((task->ran || !task->exited) && task_filter_matches(filter, task))
			*ARRAY_PUSH(members, count) =
				(struct member){ below_root(task->cgroup), source };
	}
	if (count > 0) {
		qsort(members, count, sizeof(*members), compare_paths);
		add_cgroup(&walk, members, count, strlen(below_root(filter->cgroup)), NULL);
	}
	aggregate_free(walk.totals);
	free(members);
}

void group_list_release(struct group_list *list)
{
	free(list->sources);
	arena_free(&list->arena);
	*list = (struct group_list){ 0 };
}
