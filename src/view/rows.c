#include "rows.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/analysis/cell.h"
#include "tree.h"

struct selection {
	struct evaluator *evaluator;
	const struct query *query;
	bool tree;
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
	       (task->id.pid && number_contains(task->id.pid, text)) ||
	       (task->id.tid > 0 && number_contains(task->id.tid, text));
}

static bool source_contains(const struct row_source *source, const char *text)
{
	return task_contains(source->task, text) ||
	       (source->kind == ROW_CGROUP && contains(source->task->cgroup, text)) ||
	       (source->kind == ROW_CPU && contains(source->core_type, text));
}

bool row_contains(const struct row *row, const char *text)
{
	return source_contains(row->source, text);
}

const struct task_sample *row_task(const struct row *row)
{
	return row->source->task;
}

static bool is_flagged(const struct row_source *source)
{
	const struct verdict *verdict = source->verdicts.shown.verdict;

	return source->low_ipc || (verdict && verdict->flagged);
}

static bool is_idle(const struct row_source *source, const struct query *query)
{
	const struct value cpu = source->counts.figures[FIGURE_CPU_SECONDS];

	if (!source->task->ran)
		return true;
	return (source->kind == ROW_TASK || source->kind == ROW_SUM) && value_known(cpu) &&
	       100 * cpu.number < query->idle_below_pct * source->counts.seconds;
}

static bool is_watched(const struct row_source *source, const struct query *query)
{
	return (source->kind == ROW_TASK || source->kind == ROW_SUM) &&
	       task_filter_is_set(&query->watch) &&
	       task_filter_matches(&query->watch, source->task);
}

static bool is_followed(const struct row_source *source, const struct query *query)
{
	return query->follow && task_id_compare(&source->task->id, &query->selected) == 0;
}

static bool is_listed(const struct row_source *source, const struct query *query)
{
	const struct task_sample *task = source->task;
	const bool even_idle = query->idle || task_filter_names(&query->filter, &task->id);

	if (task->exited)
		return query->sticky || (task->launched && task->ran) ||
		       (task->state == 'Z' && even_idle);
	return !is_idle(source, query) || even_idle || is_followed(source, query);
}

static void consider(struct selection *selection, const struct row_source *source)
{
	const struct query *query = selection->query;
	const bool wanted = is_listed(source, query) && (!query->flagged || is_flagged(source)) &&
			    (!query->text[0] || source_contains(source, query->text));

	if (!wanted && !selection->tree)
		return;
	selection->candidates[selection->count++] = (struct candidate){
		.source = source,
		.cpu_seconds = value_or_zero(source->counts.figures[FIGURE_CPU_SECONDS]),
		.wanted = wanted,
	};
}

static void consider_task(struct selection *selection, const struct row_source *source)
{
	if (!source->superseded && task_filter_matches(&selection->query->filter, source->task))
		consider(selection, source);
}

static void gather(struct selection *selection, const struct row_store *store)
{
	const size_t most = store->current.count + store->kept_count + store->groups.count;

	selection->candidates = xreallocarray(NULL, most, sizeof(struct candidate));
	for (size_t i = 0; i < store->groups.count; i++)
		consider(selection, &store->groups.sources[i]);
	if (!view_has_tasks(store->view))
		return;
	for (size_t i = 0; i < store->current.count; i++)
		consider_task(selection, &store->current.sources[i]);
	for (size_t i = 0; i < store->kept_count; i++)
		consider_task(selection, store->kept[i]);
}

/* Returns how many of the sorted candidates are rows, with those first. */
static size_t pick(const struct selection *selection)
{
	const size_t top = selection->query->top > 0 ? selection->query->top : SIZE_MAX;
	size_t wanted = 0;

	for (size_t i = 0; i < selection->count; i++) {
		selection->candidates[i].wanted &=
			wanted < top ||
			is_followed(selection->candidates[i].source, selection->query);
		wanted += selection->candidates[i].wanted;
	}
	return selection->tree ? tree_arrange(selection->candidates, selection->count) : wanted;
}

/* Whether waiting would give the column no value in any row. Idle rows are no evidence, since they
 * lack some figures even where those work. */
static bool is_lacking(const struct selection *selection, const struct row_store *store,
		       const struct column *column)
{
	bool asked = false;

	for (size_t i = 0; i < selection->count; i++) {
		const struct row_source *source = selection->candidates[i].source;

		if (!source->task->ran && column->field == FIELD_NONE)
			continue;
		evaluator_select(selection->evaluator, &source->counts);
		if (cell_compute(selection->evaluator, source, column).value.quality <
		    QUALITY_DENIED)
			return false;
		asked = true;
	}
	if (asked || column->field != FIELD_NONE)
		return asked;
	evaluator_select(selection->evaluator, &store->current.asleep);
	return evaluator_column(selection->evaluator, column).quality >= QUALITY_DENIED;
}

static const struct column *choose_sort(const struct selection *selection,
					const struct row_store *store)
{
	const struct column *wanted = selection->query->sort;
	const struct column *estimate = !wanted->estimate && wanted->original
						? wanted->original->estimate
						: wanted->estimate;

	if (!is_lacking(selection, store, wanted))
		return wanted;
	if (estimate && !is_lacking(selection, store, estimate))
		return estimate;
	return catalog_key_columns(model_catalog(store->model))->cpu_pct;
}

struct ordering {
	bool ascending;
	bool ties_by_id; /* Equal names keep their places, but of equal amounts the busier leads. */
};

static int compare_candidates(const void *a, const void *b, void *context)
{
	const struct candidate *first = a, *second = b;
	const struct ordering *ordering = context;
	const bool known = value_known(first->key.value);

	if (known != value_known(second->key.value))
		return known ? -1 : 1;

	const int order = known ? cell_compare(&first->key, &second->key) : 0;

	if (order != 0)
		return (order < 0) == ordering->ascending ? -1 : 1;
	if (!(known && ordering->ties_by_id) && first->cpu_seconds != second->cpu_seconds)
		return first->cpu_seconds > second->cpu_seconds ? -1 : 1;
	if (first->source->kind == ROW_CGROUP)
		return strcmp(first->source->task->cgroup, second->source->task->cgroup);
	return task_id_compare(&first->source->task->id, &second->source->task->id);
}

static void sort_candidates(const struct selection *selection, const struct column *column)
{
	struct ordering ordering = { column->ascending != selection->query->reverse,
				     column->ascending };

	for (size_t i = 0; i < selection->count; i++) {
		struct candidate *candidate = &selection->candidates[i];

		evaluator_select(selection->evaluator, &candidate->source->counts);
		candidate->key = cell_compute(selection->evaluator, candidate->source, column);
	}
	qsort_r(selection->candidates, selection->count, sizeof(struct candidate),
		compare_candidates, &ordering);
}

struct row row_of(const struct row_source *source, const struct query *query)
{
	return (struct row){
		.kind = source->kind,
		.id = source->task->id,
		.name = source->task->name,
		.low_ipc = source->low_ipc,
		.flagged = is_flagged(source),
		.idle = is_idle(source, query),
		.watched = is_watched(source, query),
		.exited = source->task->exited,
		.summed = source->task->summed,
		.source = source,
	};
}

static struct row make_row(const struct selection *selection, const struct candidate *candidate,
			   const struct layout *layout, struct cell *cells)
{
	const struct row_source *source = candidate->source;
	struct evaluator *evaluator = selection->evaluator;
	struct row row = row_of(source, selection->query);

	evaluator_select(evaluator, &source->counts);
	for (size_t i = 0; i < layout->count; i++)
		cells[i] = cell_compute(evaluator, source, layout->columns[i]);
	row.cells = cells;
	row.context = !candidate->wanted;
	row.branch = candidate->branch;
	return row;
}

void row_list_build(struct row_list *list, const struct row_store *store, const struct query *query,
		    const struct layout *layout)
{
	struct selection selection = {
		.evaluator = store->evaluator,
		.query = query,
		.tree = store->view == VIEW_CGROUPS || (query->tree && store->view != VIEW_CPUS),
	};

	gather(&selection, store);
	list->sort = choose_sort(&selection, store);
	sort_candidates(&selection, list->sort);
	list->tree = selection.tree;
	list->count = pick(&selection);
	list->rows = xreallocarray(list->rows, list->count, sizeof(*list->rows));
	list->cells = xreallocarray(list->cells, list->count * layout->count, sizeof(*list->cells));
	for (size_t i = 0; i < list->count; i++)
		list->rows[i] = make_row(&selection, &selection.candidates[i], layout,
					 &list->cells[i * layout->count]);
	free(selection.candidates);
}

void row_list_release(struct row_list *list)
{
	free(list->rows);
	free(list->cells);
}
