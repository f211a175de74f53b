/* The rows that are not tasks: CPUs, and cgroups as sums of their tasks. */
#include <stdlib.h>
#include <string.h>

#include "builder.h"
#include "cgroup_name.h"
#include "stalltop/base/text.h"

struct cgroup_member {
	const char *path; /* Empty in the root, so that every component follows a slash. */
	const struct frame_row *row;
	unsigned processes; /* What it adds to the count of processes. */
};

static const char *core_type_name(const struct metrics *metrics, unsigned index)
{
	const struct machine *machine = metrics_machine(metrics);
	const struct core_type *core = &machine->core_types[index];
	const char *design = metrics_core_name(metrics, index);

	if (machine->core_type_count == 1)
		return design;
	if (core->vendor == VENDOR_INTEL)
		return core->atom ? "E-core" : "P-core";
	return design ? design : core->pmu;
}

static void add_cpu(struct frame *frame, const struct cpu_sample *cpu)
{
	const double seconds = task_sample_seconds(&cpu->activity, frame->snapshot);

	*ARRAY_PUSH(frame->groups.list, frame->groups.count) = (struct frame_row){
		.id = { .kind = ROW_CPU, .key = cpu->number },
		.name = cpu->activity.name,
		.counts = normalizer_read(frame->normalizer, &cpu->activity, seconds,
					  &frame->group_arena),
		.ran = cpu->activity.ran,
		.cpu = { cpu->node, core_type_name(frame->metrics, cpu->core_type) },
	};
}

static bool is_within(const struct cgroup_member *member, const char *path, size_t length)
{
	return strncmp(member->path, path, length) == 0 &&
	       (member->path[length] == '\0' || member->path[length] == '/');
}

/* Returns a copy of `sums` that also has the figures from the cgroup's own files. */
static const struct value *with_own_figures(struct frame *frame, const char *path,
					    const struct value *sums)
{
	const struct cgroup_sample *cgroup = snapshot_find_cgroup(frame->snapshot, path);
	struct value *figures = arena_alloc(&frame->group_arena, FIGURE_COUNT * sizeof(*figures));

	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
		figures[figure] = sums[figure];
		if (figure_info(figure)->flags & OF_CGROUP)
			figures[figure] =
				cgroup ? cgroup->figures[figure] : value_absent(QUALITY_PENDING);
	}
	return figures;
}

/* Adds the cgroup that the first `length` bytes of every member's path name, and those below it.
 * The length of a path bounds the recursion. */
static void add_cgroup(struct frame *frame, const struct cgroup_member *members, size_t count,
		       size_t length, uint64_t parent_key)
{
	const char *path =
		length > 0 ? arena_printf(&frame->group_arena, "%.*s", (int)length, members->path)
			   : "/";
	char *name = cgroup_short_name(path);
	struct frame_row row = {
		.id = { .kind = ROW_CGROUP, .key = text_hash(TEXT_HASH_START, path) },
		.name = arena_strdup(&frame->group_arena, name),
		.cgroup = { .path = path, .parent_key = parent_key },
	};

	free(name);
	frame_sum_start(frame);
	for (size_t i = 0; i < count; i++) {
		const struct frame_row *member = members[i].row;

		frame_sum_add(frame, member);
		row.ran |= member->ran;
		row.cgroup.processes += members[i].processes;
		/* Without the idle processes, a sum of memory would be too small. */
		if (frame->snapshot->idle)
			aggregate_add_process(frame->sum, member->task);
	}
	row.counts = frame_sum_finish(frame);
	row.counts.figures = with_own_figures(frame, path, row.counts.figures);
	*ARRAY_PUSH(frame->groups.list, frame->groups.count) = row;

	for (size_t first = 0, end = 1; first < count; first = end++) {
		const char *below = members[first].path;

		if (below[length] == '\0')
			continue;

		const size_t child_length = length + 1 + strcspn(below + length + 1, "/");

		while (end < count && is_within(&members[end], below, child_length))
			end++;
		add_cgroup(frame, &members[first], end - first, child_length, row.id.key);
	}
}

static int compare_paths(const void *a, const void *b)
{
	const struct cgroup_member *first = a, *second = b;

	return cgroup_compare_paths(first->path, second->path);
}

static const char *below_root(const char *path)
{
	return path && path[0] == '/' && path[1] ? path : "";
}

static unsigned processes_of(const struct task_sample *task, const struct analysis_scope *scope)
{
	if (task->summed)
		return task->summed;
	return task->ran || !scope->hides_idle || task_filter_names(&scope->filter, &task->id);
}

static void add_cgroups(struct frame *frame, const struct analysis_scope *scope)
{
	const struct task_filter *filter = &scope->filter;
	struct cgroup_member *members = NULL;
	size_t count = 0;

	for (size_t i = 0; i < frame->tasks.count; i++) {
		const struct frame_row *row = &frame->tasks.list[i];

		if ((row->ran || !row->exited) && task_filter_matches(filter, row->task))
			*ARRAY_PUSH(members, count) =
				(struct cgroup_member){ below_root(row->task->cgroup), row,
							processes_of(row->task, scope) };
	}
	if (count > 0) {
		qsort(members, count, sizeof(*members), compare_paths);
		add_cgroup(frame, members, count, strlen(below_root(filter->cgroup)), 0);
	}
	free(members);
}

void frame_add_groups(struct frame *frame, const struct analysis_scope *scope)
{
	for (size_t i = 0; i < frame->snapshot->cpu_count; i++)
		add_cpu(frame, &frame->snapshot->cpus[i]);
	if (frame->view == VIEW_CGROUPS)
		add_cgroups(frame, scope);
	frame_rows_sort(&frame->groups);
}
