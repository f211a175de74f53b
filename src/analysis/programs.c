/* Builds a row for each program, as the sum of the tasks that share a name and a cgroup. */
#include <stdlib.h>
#include <string.h>

#include "builder.h"

/* Several time slices. With less CPU time, the waits of a few members say little. */
#define MIN_RUNQ_CPU_SECONDS 0.02

struct program_member {
	uint64_t program;
	const struct frame_row *row;
};

static int compare_members(const void *a, const void *b)
{
	const struct program_member *first = a, *second = b;

	if (first->program != second->program)
		return COMPARE(first->program, second->program);

	const int order = COMPARE(frame_row_cpus(second->row), frame_row_cpus(first->row));

	return order != 0 ? order : row_id_compare(&first->row->id, &second->row->id);
}

static int compare_pids(const void *a, const void *b)
{
	return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

/* Sums of exited threads do not tell how many processes they were in, so they are left out. */
static struct value count_processes_of_threads(const struct analysis_scope *scope,
					       struct frame_rows threads)
{
	pid_t *pids = NULL;
	size_t count = 0, distinct = 0;
	bool summed = false;

	for (size_t i = 0; i < threads.count; i++) {
		const struct task_sample *task = threads.list[i].task;

		summed |= task->summed;
		if (!task->summed && scope_processes_of(scope, task))
			*ARRAY_PUSH(pids, count) = task->id.pid;
	}
	ARRAY_SORT(pids, count, compare_pids);
	for (size_t i = 0; i < count; i++)
		distinct += i == 0 || pids[i] != pids[i - 1];
	free(pids);
	return summed && distinct == 0 ? value_absent(QUALITY_UNSUPPORTED)
				       : value_measured((double)distinct);
}

static struct value count_processes(const struct analysis_scope *scope, struct frame_rows members)
{
	struct value count = value_measured(0);

	for (size_t i = 0; i < members.count; i++) {
		const struct task_sample *task = members.list[i].task;

		count.number += scope_processes_of(scope, task);
		count.quality = quality_worst(count.quality, task_sample_count(task).quality);
	}
	return count;
}

static const char *shared_user(struct frame_rows members)
{
	for (size_t i = 1; i < members.count; i++)
		if (members.list[i].task->uid != members.list[0].task->uid)
			return NULL;
	return members.list[0].task->user;
}

/* Processes that have exited leave no run-queue time. In a build they have most of the CPU time,
 * but they waited as those that still run do. */
static void extrapolate_runq(struct value *figures, struct frame_rows members)
{
	double runq_seconds = 0, cpu_seconds = 0;

	for (size_t i = 0; i < members.count && !value_known(figures[FIGURE_RUNQ_SECONDS]); i++) {
		const struct value *own = members.list[i].counts.figures;

		if (value_known(own[FIGURE_RUNQ_SECONDS])) {
			runq_seconds += own[FIGURE_RUNQ_SECONDS].number;
			cpu_seconds += value_or_zero(own[FIGURE_CPU_SECONDS]);
		}
	}
	if (cpu_seconds >= MIN_RUNQ_CPU_SECONDS)
		figures[FIGURE_RUNQ_SECONDS] =
			(struct value){ runq_seconds * value_or_zero(figures[FIGURE_CPU_SECONDS]) /
						cpu_seconds,
					QUALITY_ESTIMATED };
}

static void add_program(struct frame *frame, const struct analysis_scope *scope,
			const struct program_member *sorted, size_t count)
{
	const struct task_sample *busiest = sorted->row->task;
	struct frame_rows members = {
		arena_alloc(&frame->group_arena, count * sizeof(*members.list)), count
	};
	struct frame_row *row = ARRAY_PUSH(frame->programs.list, frame->programs.count);

	for (size_t i = 0; i < count; i++) {
		members.list[i] = *sorted[i].row;
		row->ran |= members.list[i].ran;
	}
	row->id = (struct row_id){ .kind = ROW_PROGRAM, .key = sorted->program };
	row->name = busiest->process_name ? busiest->process_name : busiest->name;
	row->counts = frame_sum_tasks(frame, members, frame->view == VIEW_PROGRAMS);
	extrapolate_runq((struct value *)row->counts.figures, members);
	row->program.label = row->name;
	row->program.cgroup = busiest->cgroup;
	row->program.user = shared_user(members);
	row->program.processes = frame->snapshot->threads
					 ? count_processes_of_threads(scope, members)
					 : count_processes(scope, members);
	row->program.members = members;
}

/* A program that shares its name with another. */
struct namesake {
	struct frame_row *row;
	const char *place; /* The short name of its cgroup, once it is needed. */
};

static int compare_namesakes(const void *a, const void *b)
{
	const struct namesake *first = a, *second = b;
	const int order = strcmp(first->row->name, second->row->name);

	return order != 0 || !first->place || !second->place ? order
							     : strcmp(first->place, second->place);
}

static bool equals_a_neighbour(const struct namesake *list, size_t count, size_t index)
{
	return (index > 0 && compare_namesakes(&list[index - 1], &list[index]) == 0) ||
	       (index + 1 < count && compare_namesakes(&list[index], &list[index + 1]) == 0);
}

/* Adds its cgroup to the label of each program whose name does not tell it from the others: the
 * short name if that is enough, and otherwise the path. */
static void label_namesakes(struct frame *frame)
{
	const size_t total = frame->programs.count;
	struct namesake *all = xcalloc(total, sizeof(*all)), *shared = NULL;
	size_t count = 0;

	for (size_t i = 0; i < total; i++)
		all[i].row = &frame->programs.list[i];
	ARRAY_SORT(all, total, compare_namesakes);
	for (size_t i = 0; i < total; i++)
		if (all[i].row->program.cgroup && equals_a_neighbour(all, total, i))
			*ARRAY_PUSH(shared, count) = (struct namesake){
				all[i].row,
				cgroup_short_name(&frame->group_arena, all[i].row->program.cgroup),
			};
	ARRAY_SORT(shared, count, compare_namesakes);
	for (size_t i = 0; i < count; i++) {
		struct frame_row *row = shared[i].row;

		row->program.label =
			arena_printf(&frame->group_arena, "%s (%s)", row->name,
				     equals_a_neighbour(shared, count, i) ? row->program.cgroup
									  : shared[i].place);
	}
	free(shared);
	free(all);
}

void frame_add_programs(struct frame *frame, const struct analysis_scope *scope)
{
	struct program_member *members = xcalloc(frame->tasks.count, sizeof(*members));
	size_t count = 0;

	for (size_t i = 0; i < frame->tasks.count; i++) {
		const struct frame_row *row = &frame->tasks.list[i];

		if ((row->ran || (frame->view == VIEW_PROGRAMS && !row->exited)) &&
		    task_filter_matches(&scope->filter, row->task))
			members[count++] =
				(struct program_member){ task_sample_program(row->task), row };
	}
	ARRAY_SORT(members, count, compare_members);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && members[end].program == members[first].program)
			end++;
		add_program(frame, scope, &members[first], end - first);
	}
	free(members);
	label_namesakes(frame);
}
