/* A frame's lifetime, its sums, and the evaluation of its rows. */
#include <stdlib.h>
#include <string.h>

#include "builder.h"
#include "stalltop/metric/formula.h"

const char *view_kind_name(enum view_kind view)
{
	static const char *const names[VIEW_COUNT] = {
		[VIEW_PROCESSES] = "processes",
		[VIEW_THREADS] = "threads",
		[VIEW_CGROUPS] = "cgroups",
		[VIEW_CPUS] = "cpus",
	};

	return names[view];
}

bool view_has_tasks(enum view_kind view)
{
	return view == VIEW_PROCESSES || view == VIEW_THREADS;
}

int row_id_compare(const struct row_id *a, const struct row_id *b)
{
	const int order = task_id_compare(&a->task, &b->task);

	if (order != 0)
		return order;
	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	return (a->key > b->key) - (a->key < b->key);
}

pid_t row_id_number(const struct row_id *id)
{
	return id->task.tid ? id->task.tid : id->task.pid;
}

struct frame *frame_new(const struct metrics *metrics, const struct plan *plan,
			struct frame *previous)
{
	struct frame *frame = xcalloc(1, sizeof(*frame));

	frame->metrics = metrics;
	frame->plan = plan;
	frame->evaluator = evaluator_new(metrics);
	frame->sum = aggregate_new(metrics);
	if (previous && previous->plan == plan) {
		frame->normalizer = previous->normalizer;
		previous->normalizer = NULL;
	} else {
		frame->normalizer = normalizer_new(metrics, plan);
	}
	return frame;
}

void frame_free(struct frame *frame)
{
	if (!frame)
		return;
	free(frame->tasks.list);
	free(frame->groups.list);
	free(frame->exited.list);
	arena_free(&frame->arena);
	arena_free(&frame->group_arena);
	aggregate_free(frame->sum);
	evaluator_free(frame->evaluator);
	normalizer_free(frame->normalizer);
	snapshot_release(frame->snapshot);
	free(frame);
}

/* A row starts with its ID, so this compares rows too. */
static int compare_ids(const void *a, const void *b)
{
	return row_id_compare(a, b);
}

void frame_rows_sort(struct frame_rows *rows)
{
	if (rows->count > 0)
		qsort(rows->list, rows->count, sizeof(*rows->list), compare_ids);
}

const struct frame_row *frame_find(const struct frame *frame, const struct row_id *id)
{
	const struct frame_rows lists[] = { frame->exited, frame->tasks, frame->groups };
	const struct frame_row *row = NULL;

	for (size_t i = 0; !row && i < ARRAY_LENGTH(lists); i++)
		if (lists[i].count > 0)
			row = bsearch(id, lists[i].list, lists[i].count, sizeof(*row), compare_ids);
	return row;
}

struct value frame_value(const struct frame *frame, const struct frame_row *row,
			 const struct column *column)
{
	evaluator_select(frame->evaluator, &row->counts);
	return evaluator_column(frame->evaluator, column);
}

void frame_judge(const struct frame *frame, struct frame_row *row)
{
	const struct key_columns *keys = catalog_key_columns(metrics_catalog(frame->metrics));

	row->low_ipc = formula_holds(frame_value(frame, row, keys->low_ipc));
	row->judgement = evaluator_judge(frame->evaluator);
}

void frame_diagnose(const struct frame *frame, const struct frame_row *row,
		    struct diagnosis *diagnosis)
{
	evaluator_select(frame->evaluator, &row->counts);
	diagnosis_make(diagnosis, frame->evaluator, row->judgement);
}

void frame_sum_start(struct frame *frame)
{
	aggregate_clear(frame->sum);
	/* This makes an empty sum 0 where the plan can count, and absent where it cannot. */
	aggregate_add(frame->sum, &frame->asleep.counts);
}

void frame_sum_add(struct frame *frame, const struct frame_row *member)
{
	if (member->ran)
		aggregate_add_rates(frame->sum, &member->counts, frame->asleep.counts.seconds);
}

static const struct value *copy_values(struct arena *arena, const struct value *values,
				       size_t count)
{
	return memcpy(arena_alloc(arena, count * sizeof(*values)), values, count * sizeof(*values));
}

struct counts frame_sum_finish(struct frame *frame)
{
	struct counts counts = aggregate_result(frame->sum, frame->asleep.counts.seconds);

	counts.figures = copy_values(&frame->group_arena, counts.figures, FIGURE_COUNT);
	counts.quantities = copy_values(&frame->group_arena, counts.quantities,
					metrics_quantity_count(frame->metrics));
	return counts;
}
