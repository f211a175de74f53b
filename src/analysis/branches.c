/* Builds a row for each collapsed branch of the tree, as the sum of a process and all below it. */
#include <stdlib.h>
#include <string.h>

#include "builder.h"

#define MAX_ANCESTORS 256 /* It also ends a cycle of parents. */

static size_t index_of(const struct collapsed_rows *rows, const struct row_id *id)
{
	size_t index = 0;

	while (index < rows->count && row_id_compare(&rows->list[index], id) != 0)
		index++;
	return index;
}

bool collapsed_rows_have(const struct collapsed_rows *rows, const struct row_id *id)
{
	return index_of(rows, id) < rows->count;
}

void collapsed_rows_toggle(struct collapsed_rows *rows, const struct row_id *id)
{
	const bool had = collapsed_rows_have(rows, id);
	const size_t dropped = had ? index_of(rows, id) : 0;

	if (had || rows->count == COLLAPSED_MAX_ROWS)
		memmove(&rows->list[dropped], &rows->list[dropped + 1],
			(--rows->count - dropped) * sizeof(*rows->list));
	if (!had)
		rows->list[rows->count++] = *id;
}

bool collapsed_rows_equal(const struct collapsed_rows *a, const struct collapsed_rows *b)
{
	for (size_t i = 0; i < a->count; i++)
		if (!collapsed_rows_have(b, &a->list[i]))
			return false;
	return a->count == b->count;
}

const struct frame_row *frame_branch_of(const struct frame *frame, const struct task_sample *task)
{
	const struct frame_row *outermost = NULL;
	pid_t pid = task->summed ? task->parent : task->id.pid;

	for (int depth = 0; frame->branches.count > 0 && pid > 0 && depth < MAX_ANCESTORS;
	     depth++) {
		/* A task that has exited may be in the frame no more. */
		const struct frame_row *process = frame_find_process(frame, pid);
		const bool own = depth == 0 && !task->summed;

		for (size_t i = 0; i < frame->branches.count; i++)
			if (frame->branches.list[i].id.task.pid == pid)
				outermost = &frame->branches.list[i];
		pid = own ? task->parent : process ? process->task->parent : 0;
	}
	return outermost;
}

static int busiest_first(const void *a, const void *b)
{
	const int order = COMPARE(frame_row_cpus(b), frame_row_cpus(a));

	return order != 0 ? order : row_id_compare(a, b);
}

static void sum_branch(struct frame *frame, struct frame_row *branch)
{
	struct frame_rows *members = &branch->branch.members;
	struct frame_row *gathered = members->list;

	ARRAY_SORT(gathered, members->count, busiest_first);
	members->list =
		arena_copy(&frame->group_arena, gathered, members->count * sizeof(*gathered));
	free(gathered);
	branch->counts = frame_sum_tasks(frame, *members, true);
	branch->branch.tasks = value_measured(0);
	for (size_t i = 0; i < members->count; i++) {
		const struct value count = task_sample_count(members->list[i].task);

		branch->ran |= members->list[i].ran;
		value_add(&branch->branch.tasks, count);
	}
}

void frame_add_branches(struct frame *frame, const struct analysis_scope *scope)
{
	struct frame_rows *branches = &frame->branches;
	size_t kept = 0;

	for (size_t i = 0; view_has_tasks(frame->view) && i < scope->collapsed.count; i++) {
		const struct frame_row *root = frame_find(frame, &scope->collapsed.list[i]);

		if (root && root->task && !root->exited &&
		    task_filter_matches(&scope->filter, root->task))
			*ARRAY_PUSH(branches->list, branches->count) = (struct frame_row){
				.id = { ROW_BRANCH, .task = root->id.task },
				.name = root->name,
				.task = root->task,
			};
	}
	frame_rows_sort(branches);
	for (size_t i = 0; branches->count > 0 && i < frame->tasks.count; i++) {
		const struct frame_row *row = &frame->tasks.list[i];
		struct frame_row *branch = (struct frame_row *)frame_branch_of(frame, row->task);

		if (branch && (row->ran || !row->exited) &&
		    task_filter_matches(&scope->filter, row->task))
			*ARRAY_PUSH(branch->branch.members.list, branch->branch.members.count) =
				*row;
	}
	/* A branch inside another has no members of its own. */
	for (size_t i = 0; i < branches->count; i++) {
		if (branches->list[i].branch.members.count == 0)
			continue;
		sum_branch(frame, &branches->list[i]);
		branches->list[kept++] = branches->list[i];
	}
	branches->count = kept;
}
