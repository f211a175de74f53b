#include "rows.h"

#include <stdlib.h>
#include <string.h>

#include "cell.h"

struct candidate {
	const struct row_source *source;
	struct cell key;
};

struct selection {
	struct evaluator *evaluator;
	const struct query *query;
	struct candidate *candidates;
	size_t count;
};

static bool contains(const char *field, const char *text)
{
	return field && strcasestr(field, text);
}

static bool number_contains(pid_t number, const char *text)
{
	char digits[16];

	snprintf(digits, sizeof(digits), "%d", (int)number);
	return contains(digits, text);
}

static bool task_contains(const struct task_sample *task, const char *text)
{
	return contains(task->name, text) || contains(task->process_name, text) ||
	       contains(task->user, text) || contains(task->command, text) ||
	       number_contains(task->id.pid, text) ||
	       (task->id.tid && number_contains(task->id.tid, text));
}

bool row_contains(const struct row *row, const char *text)
{
	return task_contains(row->source->task, text);
}

static bool is_flagged(const struct row_source *source)
{
	const struct verdict *verdict = source->verdicts.shown.verdict;

	return source->low_ipc || (verdict && verdict->flagged);
}

static bool is_listed(const struct row_source *source, const struct query *query)
{
	const struct task_sample *task = source->task;

	if (task->exited)
		return !source->superseded && (task->launched || query->sticky);
	return task->ran || query->idle || task_filter_names_pid(&query->filter, task->id.pid) ||
	       task_filter_names_pid(&query->filter, task->id.tid);
}

static void consider(struct selection *selection, const struct row_source *source)
{
	const struct query *query = selection->query;

	if (!is_listed(source, query) || !task_filter_matches(&query->filter, source->task) ||
	    (query->flagged && !is_flagged(source)) ||
	    (query->text[0] && !task_contains(source->task, query->text)))
		return;
	evaluator_select(selection->evaluator, &source->counts);
	selection->candidates[selection->count++] =
		(struct candidate){ source,
				    cell_compute(selection->evaluator, source, query->sort) };
}

static int compare_candidates(const void *a, const void *b, void *context)
{
	const struct candidate *first = a, *second = b;
	const bool *ascending = context;
	const bool known = value_known(first->key.value);

	if (known != value_known(second->key.value))
		return known ? -1 : 1;

	const int order = known ? cell_compare(&first->key, &second->key) : 0;

	if (order != 0)
		return (order < 0) == *ascending ? -1 : 1;
	return task_id_compare(&first->source->task->id, &second->source->task->id);
}

struct row row_of(const struct row_source *source)
{
	return (struct row){
		.id = source->task->id,
		.name = source->task->name,
		.low_ipc = source->low_ipc,
		.flagged = is_flagged(source),
		.idle = !source->task->ran,
		.exited = source->task->exited,
		.source = source,
	};
}

static struct row make_row(struct evaluator *evaluator, const struct row_source *source,
			   const struct layout *layout, struct cell *cells)
{
	struct row row = row_of(source);

	evaluator_select(evaluator, &source->counts);
	for (size_t i = 0; i < layout->count; i++)
		cells[i] = cell_compute(evaluator, source, layout->columns[i]);
	row.cells = cells;
	return row;
}

void row_list_build(struct row_list *list, const struct census *census, const struct query *query,
		    const struct layout *layout)
{
	struct selection selection = {
		.evaluator = census->evaluator,
		.query = query,
		.candidates = xreallocarray(NULL, census->current.count + census->kept_count,
					    sizeof(struct candidate)),
	};
	bool ascending = query->sort->ascending != query->reverse;

	for (size_t i = 0; i < census->current.count; i++)
		consider(&selection, &census->current.sources[i]);
	for (size_t i = 0; i < census->kept_count; i++)
		consider(&selection, census->kept[i]);
	qsort_r(selection.candidates, selection.count, sizeof(struct candidate), compare_candidates,
		&ascending);

	list->count = query->top > 0 && query->top < selection.count ? query->top : selection.count;
	list->rows = xreallocarray(list->rows, list->count, sizeof(*list->rows));
	list->cells = xreallocarray(list->cells, list->count * layout->count, sizeof(*list->cells));
	for (size_t i = 0; i < list->count; i++)
		list->rows[i] = make_row(census->evaluator, selection.candidates[i].source, layout,
					 &list->cells[i * layout->count]);
	free(selection.candidates);
}

void row_list_release(struct row_list *list)
{
	free(list->rows);
	free(list->cells);
}
