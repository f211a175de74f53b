/* Builds a row for each program, as the sum of the tasks that share a name and a cgroup. */
#include <stdlib.h>
#include <string.h>

#include "builder.h"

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

/* The members are in the order of their IDs, so the threads of a process are adjacent. */
static struct value count_processes(const struct frame *frame, const struct analysis_scope *scope,
				    const struct frame_rows members)
{
	struct value count = value_measured(0);

	for (size_t i = 0; i < members.count; i++) {
		const struct task_sample *task = members.list[i].task;

		if (!frame->snapshot->threads)
			count.number += scope_processes_of(scope, task);
		else if (!task->summed)
			count.number += i == 0 || task->id.pid != members.list[i - 1].id.task.pid;
		if (task->summed && !frame->snapshot->threads)
			count.quality =
				quality_worst(count.quality, task_sample_count(task).quality);
	}
	/* Threads that have exited do not tell how many processes they were in. */
	return count.number > 0 || !frame->snapshot->threads ? count
							     : value_absent(QUALITY_UNSUPPORTED);
}

static const char *shared_user(struct frame_rows members)
{
	for (size_t i = 1; i < members.count; i++)
		if (members.list[i].task->uid != members.list[0].task->uid)
			return NULL;
	return members.list[0].task->user;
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
	row->counts = frame_sum_tasks(frame, members, false, &frame->group_arena);
	row->program.cgroup = busiest->cgroup;
	row->program.user = shared_user(members);
	if (frame->snapshot->threads)
		frame_rows_sort(&members);
	row->program.processes = count_processes(frame, scope, members);
	for (size_t i = 0; frame->snapshot->threads && i < count; i++)
		members.list[i] = *sorted[i].row;
	row->program.members = members;
}

void frame_add_programs(struct frame *frame, const struct analysis_scope *scope)
{
	struct program_member *members = xcalloc(frame->tasks.count, sizeof(*members));
	size_t count = 0;

	for (size_t i = 0; i < frame->tasks.count; i++) {
		const struct frame_row *row = &frame->tasks.list[i];

		if ((row->ran || (false && !row->exited)) &&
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
}
