/* Builds the rows that are not tasks: CPUs, and cgroups as sums of their tasks. */
#include <stdlib.h>
#include <string.h>

#include "builder.h"
#include "stalltop/base/text.h"

static const char *core_type_name(const struct metrics *metrics, unsigned index)
{
	const struct machine *machine = metrics_machine(metrics);
	const struct core_type *core = &machine->core_types[index];
	const char *design = metrics_core_name(metrics, index);

	if (machine->core_type_count == 1)
		return design;
	if (core->low_power)
		return "LP-E";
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

static const struct frame_row *find_longest_waiting(struct frame_rows members)
{
	const struct frame_row *longest = members.list;

	for (size_t i = 1; i < members.count; i++)
		if (value_or_zero(members.list[i].counts.figures[FIGURE_RUNQ_SECONDS]) >
		    value_or_zero(longest->counts.figures[FIGURE_RUNQ_SECONDS]))
			longest = &members.list[i];
	return longest;
}

/* Returns a copy of `sums` that also has the figures from the cgroup's own files, and those that
 * tell whether its members had CPUs to run on. */
static const struct value *with_own_figures(struct frame *frame, const char *path,
					    const struct value *sums, struct frame_rows members)
{
	const struct cgroup_sample *cgroup = snapshot_find_cgroup(frame->snapshot, path);
	struct value *figures = arena_copy(&frame->group_arena, sums, FIGURE_COUNT * sizeof(*sums));
	const struct value *waiting = find_longest_waiting(members)->counts.figures;

	figures[FIGURE_ALLOWED_BUSY_SHARE] = waiting[FIGURE_ALLOWED_BUSY_SHARE];
	figures[FIGURE_STEAL_SHARE] = frame->snapshot->system.steal_share;
	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
		if (figure_info(figure)->flags & OF_CGROUP)
			figures[figure] =
				cgroup ? cgroup->figures[figure] : value_absent(QUALITY_PENDING);
	return figures;
}

/* The sum names the quota of its most throttled member, which may be set below the cgroup. The
 * row's figures are those of a quota at or above it, so only a member with such a quota can name
 * it. */
static void name_own_quota(struct counts *counts, const char *path, struct frame_rows members)
{
	static const enum attribute names[] = { ATTRIBUTE_QUOTA_CGROUP, ATTRIBUTE_QUOTA_MANAGER,
						ATTRIBUTE_QUOTA_TARGET };
	const struct counts *source = NULL;

	for (size_t i = 0; i < members.count && !source; i++) {
		const char *top = counts_attribute(&members.list[i].counts, ATTRIBUTE_QUOTA_CGROUP);

		if (top && cgroup_is_within(path, top))
			source = &members.list[i].counts;
	}
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		((const char **)counts->attributes)[names[i]] =
			source ? counts_attribute(source, names[i]) : NULL;
	if (source)
		((struct value *)counts->figures)[FIGURE_QUOTA_PERIOD_US] =
			source->figures[FIGURE_QUOTA_PERIOD_US];
}

/* Returns "" for the root, so that every component of a path follows a slash. */
static const char *path_of(const struct frame_row *member)
{
	const char *path = member->task->cgroup;

	return path && path[0] == '/' && path[1] ? path : "";
}

static bool is_within(const char *path, const char *top, size_t length)
{
	return strncmp(path, top, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

static int compare_paths(const void *a, const void *b)
{
	return cgroup_compare_paths(path_of(a), path_of(b));
}

unsigned scope_processes_of(const struct analysis_scope *scope, const struct task_sample *task)
{
	if (task->summed)
		return task->summed;
	return task->ran || !scope->hides_idle || task_filter_names(&scope->filter, &task->id);
}

/* Adds the cgroup whose path is the first `length` bytes of every member's, and those below it. The
 * members are sorted by path. The length of a path bounds the recursion. */
static void add_cgroup(struct frame *frame, const struct analysis_scope *scope,
		       struct frame_rows members, size_t length, uint64_t parent_key)
{
	const char *path = length > 0 ? arena_printf(&frame->group_arena, "%.*s", (int)length,
						     path_of(members.list))
				      : "/";
	struct frame_row row = {
		.id = { .kind = ROW_CGROUP, .key = text_hash(TEXT_HASH_START, path) },
		.name = cgroup_short_name(&frame->group_arena, path),
		.counts = frame_sum(frame, members, frame->snapshot->idle),
		.cgroup = { .path = path, .parent_key = parent_key },
	};

	for (size_t i = 0; i < members.count; i++) {
		row.ran |= members.list[i].ran;
		row.cgroup.processes += scope_processes_of(scope, members.list[i].task);
	}
	row.counts.figures = with_own_figures(frame, path, row.counts.figures, members);
	name_own_quota(&row.counts, path, members);
	*ARRAY_PUSH(frame->groups.list, frame->groups.count) = row;

	for (size_t first = 0, end = 1; first < members.count; first = end++) {
		const char *below = path_of(&members.list[first]);

		if (below[length] == '\0')
			continue;

		const size_t child_length = length + 1 + strcspn(below + length + 1, "/");

		while (end < members.count &&
		       is_within(path_of(&members.list[end]), below, child_length))
			end++;
		add_cgroup(frame, scope, (struct frame_rows){ &members.list[first], end - first },
			   child_length, row.id.key);
	}
}

static void add_cgroups(struct frame *frame, const struct analysis_scope *scope)
{
	const char *top = scope->filter.cgroup;
	struct frame_rows members = { 0 };

	for (size_t i = 0; i < frame->tasks.count; i++) {
		const struct frame_row *row = &frame->tasks.list[i];

		if ((row->ran || !row->exited) && task_filter_matches(&scope->filter, row->task))
			*ARRAY_PUSH(members.list, members.count) = *row;
	}
	ARRAY_SORT(members.list, members.count, compare_paths);
	if (members.count > 0)
		add_cgroup(frame, scope, members, top[0] == '/' && top[1] ? strlen(top) : 0, 0);
	free(members.list);
}

void frame_add_groups(struct frame *frame, const struct analysis_scope *scope)
{
	for (size_t i = 0; i < frame->snapshot->cpu_count; i++)
		add_cpu(frame, &frame->snapshot->cpus[i]);
	if (frame->view == VIEW_CGROUPS)
		add_cgroups(frame, scope);
	frame_rows_sort(&frame->groups);
}
