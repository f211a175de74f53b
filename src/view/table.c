/* Filters and sorts the rows of a frame, arranges them as a tree, and fills in their cells. */
#include <stdlib.h>
#include <string.h>

#include "stalltop/view/view.h"

/* A row that may be listed. */
struct row_candidate {
	const struct frame_row *source;
	double cpu_seconds;
	struct cell key; /* In the sort column. */
	bool wanted;	 /* Otherwise it is listed only if it has a wanted descendant. */
	struct branch branch;
	struct row_candidate *parent, *first_child, *next_sibling;
	/* The wanted row, itself or a descendant, for which it is listed. Otherwise NULL. */
	const struct row_candidate *listed_for;
};

struct row_candidates {
	const struct table *table;
	struct row_candidate *list;
	struct row_candidate **by_id; /* Only for a tree. */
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
	return number > 0 && contains(digits, text);
}

bool row_contains(const struct frame_row *row, const char *text)
{
	const struct task_sample *task = row->task;
	const struct frame_rows members = frame_row_members(row);

	if (contains(row->name, text))
		return true;
	for (size_t i = 0; i < members.count; i++)
		if (row_contains(&members.list[i], text))
			return true;
	if (row->id.kind == ROW_PROGRAM)
		return contains(row->program.label, text) || contains(row->program.cgroup, text);
	if (!task)
		return contains(row->id.kind == ROW_CPU ? row->cpu.core_type : row->cgroup.path,
				text);
	return contains(task->process_name, text) || contains(task->user, text) ||
	       contains(task->command, text) || number_contains(task->id.pid, text) ||
	       number_contains(task->id.tid, text);
}

static bool is_flagged(const struct frame_row *row)
{
	return row->low_ipc || row->counts.limited_by.limit == LIMIT_QUOTA ||
	       (row->verdict_result.verdict && row->verdict_result.verdict->flagged);
}

static bool is_idle(const struct frame_row *row, const struct query *query)
{
	const struct value cpu = row->counts.figures[FIGURE_CPU_SECONDS];

	return !row->ran || ((row->task || row->id.kind == ROW_PROGRAM) && value_known(cpu) &&
			     100 * cpu.number < query->idle_below_pct * row->counts.seconds);
}

static bool is_followed(const struct frame_row *row, const struct query *query)
{
	return query->cursor.follow && row_id_compare(&row->id, &query->cursor.selected) == 0;
}

static bool is_named(const struct task_filter *filter, const struct task_sample *task)
{
	return task_filter_names(filter, &task->id);
}

/* Whether the test holds for the row's task, or for any of its members. */
static bool any_task(const struct frame_row *row, const struct task_filter *filter,
		     bool (*test)(const struct task_filter *, const struct task_sample *))
{
	const struct frame_rows members = frame_row_members(row);

	for (size_t i = 0; i < members.count; i++)
		if (test(filter, members.list[i].task))
			return true;
	return row->task && test(filter, row->task);
}

static bool is_collapsed(const struct frame_row *row, const struct query *query)
{
	return row->id.kind == ROW_BRANCH ||
	       (row->id.kind == ROW_CGROUP && collapsed_rows_have(&query->collapsed, &row->id));
}

/* Whether a collapsed row stands for this one. */
static bool is_hidden(const struct table *table, const struct frame_row *row)
{
	if (row->task)
		return row->id.kind != ROW_BRANCH && frame_branch_of(table->frame, row->task);
	for (size_t i = 0; row->id.kind == ROW_CGROUP && i < table->query->collapsed.count; i++) {
		const struct frame_row *top =
			frame_find(table->frame, &table->query->collapsed.list[i]);

		if (top && top != row && top->id.kind == ROW_CGROUP &&
		    cgroup_is_within(row->cgroup.path, top->cgroup.path))
			return true;
	}
	return false;
}

static bool is_selected(const struct task_sample *task, const struct query *query)
{
	return task_filter_matches(&query->filter, task) &&
	       (!query->program || task_sample_program(task) == query->program);
}

static bool is_listed(const struct frame_row *row, const struct query *query)
{
	const bool even_idle = query->idle || any_task(row, &query->filter, is_named);

	if (row->task && row->exited)
		return query->sticky || (row->task->launched && row->ran) ||
		       (row->task->state == 'Z' && even_idle);
	return !is_idle(row, query) || even_idle || is_followed(row, query);
}

static void gather(struct row_candidates *candidates, const struct frame_rows *rows)
{
	const struct table *table = candidates->table;
	const struct query *query = table->query;

	for (size_t i = 0; i < rows->count; i++) {
		const struct frame_row *row = &rows->list[i];
		/* An exited task's copy is listed instead of its final interval. */
		const bool replaced = row->kept_as_sticky && table->frame->exited.count > 0;

		if (replaced || (row->task && !is_selected(row->task, query)) ||
		    is_hidden(table, row))
			continue;

		const struct value cpu_seconds = row->counts.figures[FIGURE_CPU_SECONDS];
		const bool wanted = is_listed(row, query) && (!query->flagged || is_flagged(row)) &&
				    (!query->text[0] || row_contains(row, query->text));

		if (wanted || table->tree)
			*ARRAY_PUSH(candidates->list, candidates->count) =
				(struct row_candidate){ row, value_or_zero(cpu_seconds),
							.wanted = wanted };
	}
}

/* Returns true if no row will ever have a value in the column. Idle rows are ignored, because they
 * lack some figures even on a machine that supports them. */
static bool is_unavailable(const struct row_candidates *candidates, const struct column *column)
{
	const struct frame *frame = candidates->table->frame;
	bool asked = false;

	for (size_t i = 0; i < candidates->count; i++) {
		const struct frame_row *row = candidates->list[i].source;

		if (!row->ran && column->field == FIELD_NONE)
			continue;
		if (frame_cell(frame, row, column).value.quality < QUALITY_DENIED)
			return false;
		asked = true;
	}
	if (asked || column->field != FIELD_NONE)
		return asked;
	return frame_value(frame, &frame->asleep, column).quality >= QUALITY_DENIED;
}

static const struct column *choose_sort(const struct row_candidates *candidates)
{
	const struct column *wanted = candidates->table->query->sort;
	const struct column *estimate = !wanted->estimate && wanted->original
						? wanted->original->estimate
						: wanted->estimate;

	if (!is_unavailable(candidates, wanted))
		return wanted;
	if (estimate && !is_unavailable(candidates, estimate))
		return estimate;
	return candidates->table->frame->keys->cpu_pct;
}

static int compare_candidates(const void *a, const void *b, void *context)
{
	const struct row_candidate *first = a, *second = b;
	const struct table *table = context;
	const bool known = value_known(first->key.value);
	int order = COMPARE(first->key.value.number, second->key.value.number);

	if (known != value_known(second->key.value))
		return known ? -1 : 1;
	if (order == 0 && first->key.text && second->key.text)
		order = strcasecmp(first->key.text, second->key.text);
	if (known && order != 0)
		return (order < 0) == (table->sort->ascending != table->query->reverse) ? -1 : 1;
	/* Equal names keep their places, but of equal amounts the busier row leads. */
	if (!(known && table->sort->ascending) && first->cpu_seconds != second->cpu_seconds)
		return COMPARE(second->cpu_seconds, first->cpu_seconds);
	if (first->source->id.kind == ROW_CGROUP)
		return strcmp(first->source->cgroup.path, second->source->cgroup.path);
	if (first->source->id.kind == ROW_PROGRAM)
		return strcmp(first->source->program.label, second->source->program.label);
	return row_id_compare(&first->source->id, &second->source->id);
}

static int compare_ids(const void *a, const void *b)
{
	const struct row_candidate *const *first = a, *const *second = b;

	return row_id_compare(&(*first)->source->id, &(*second)->source->id);
}

/* Returns the row with that ID, or NULL. For a task, the start time is only an upper bound. */
static struct row_candidate *find(const struct row_candidates *candidates, struct row_id id)
{
	size_t low = 0, high = candidates->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (row_id_compare(&candidates->by_id[middle]->source->id, &id) <= 0)
			low = middle + 1;
		else
			high = middle;
	}

	struct row_candidate *found = low > 0 ? candidates->by_id[low - 1] : NULL;

	if (found)
		id.task.start_ticks = found->source->id.task.start_ticks;
	return found && row_id_compare(&found->source->id, &id) == 0 ? found : NULL;
}

/* Among threads, the main one stands for its process. */
static struct row_candidate *find_process(const struct row_candidates *candidates, pid_t pid)
{
	const pid_t tid = candidates->table->view == VIEW_THREADS ? pid : 0;

	return find(candidates, (struct row_id){ .task = { pid, tid, UINT64_MAX } });
}

static struct row_candidate *find_parent(const struct row_candidates *candidates,
					 const struct frame_row *row)
{
	const struct task_id *id = &row->id.task;

	if (row->id.kind == ROW_CGROUP)
		return find(candidates,
			    (struct row_id){ ROW_CGROUP, .key = row->cgroup.parent_key });

	struct row_candidate *leader =
		id->tid && id->tid != id->pid ? find_process(candidates, id->pid) : NULL;

	return leader || row->task->parent <= 0 ? leader
						: find_process(candidates, row->task->parent);
}

/* Lists a row, and in a tree its ancestors. A cycle of parents is broken where it closes. */
static void list_row(const struct row_candidates *candidates, struct row_candidate *wanted)
{
	for (struct row_candidate *row = wanted; row && !row->listed_for; row = row->parent) {
		row->listed_for = wanted;
		row->parent = candidates->by_id ? find_parent(candidates, row->source) : NULL;
		if (row->parent && row->parent->listed_for == wanted)
			row->parent = NULL;
	}
}

/* Sorts the candidates, applies `top`, and links the rows to be listed into a forest. Without a
 * tree every row is a root. Returns the first root. */
static struct row_candidate *arrange(struct row_candidates *candidates, struct table *table)
{
	struct row_candidate *list = candidates->list, *first_root = NULL;
	const size_t count = candidates->count, top = table->query->top;

	for (size_t i = 0; i < count; i++)
		list[i].key = frame_cell(table->frame, list[i].source, table->sort);
	qsort_r(list, count, sizeof(*list), compare_candidates, table);
	if (table->tree) {
		candidates->by_id = xcalloc(count, ELEMENT_SIZE(candidates->by_id));
		for (size_t i = 0; i < count; i++)
			candidates->by_id[i] = &list[i];
		ARRAY_SORT(candidates->by_id, count, compare_ids);
	}
	for (size_t i = 0, wanted = 0; i < count; i++) {
		list[i].wanted &=
			top == 0 || wanted < top || is_followed(list[i].source, table->query);
		wanted += list[i].wanted;
		if (list[i].wanted)
			list_row(candidates, &list[i]);
	}
	for (size_t i = count; i-- > 0;) {
		struct row_candidate **first =
			list[i].parent ? &list[i].parent->first_child : &first_root;

		if (list[i].listed_for) {
			list[i].next_sibling = *first;
			*first = &list[i];
			table->row_count++;
		}
	}
	return first_root;
}

/* Walks the forest without recursion, since a chain of processes can be very long. */
static struct row_candidate *next_in_preorder(struct row_candidate *row)
{
	if (row->first_child)
		return row->first_child;
	while (row && !row->next_sibling)
		row = row->parent;
	return row ? row->next_sibling : NULL;
}

static struct row make_row(struct table *table, struct row_candidate *candidate)
{
	const struct frame_row *source = candidate->source;
	const struct row_candidate *parent = candidate->parent;
	const struct task_filter *watch = &table->query->watch;
	struct cell *cells = arena_alloc(&table->arena, table->column_count * sizeof(*cells));

	if (parent) {
		candidate->branch.depth = parent->branch.depth + 1;
		candidate->branch.continuing =
			parent->branch.continuing << 1 | !!candidate->next_sibling;
	}
	frame_cells(table->frame, source, table->columns, table->column_count, cells);
	return (struct row){
		.source = source,
		.flagged = is_flagged(source),
		.idle = is_idle(source, table->query),
		.watched =
			task_filter_is_set(watch) && any_task(source, watch, task_filter_matches),
		.collapsed = is_collapsed(source, table->query),
		.context = !candidate->wanted,
		.branch = candidate->branch,
		.cells = cells,
	};
}

static void add_rows(struct table *table)
{
	struct row_candidates candidates = { .table = table };

	gather(&candidates,
	       table->view == VIEW_PROGRAMS ? &table->frame->programs : &table->frame->groups);
	if (view_has_tasks(table->view)) {
		gather(&candidates, &table->frame->branches);
		gather(&candidates, &table->frame->tasks);
		gather(&candidates, &table->frame->exited);
	}
	table->sort = choose_sort(&candidates);

	struct row_candidate *next = candidates.count ? arrange(&candidates, table) : NULL;
	struct row *row = arena_alloc(&table->arena, table->row_count * sizeof(*row));

	for (table->rows = row; next; next = next_in_preorder(next))
		*row++ = make_row(table, next);
	free(candidates.by_id);
	free(candidates.list);
}

/* Returns the column that names the rows, or NULL. */
static const struct column *find_label(const struct table *table)
{
	const struct column *label = NULL;

	for (size_t i = 0; i < table->column_count; i++) {
		const enum field field = table->columns[i]->field;

		if (table->view == VIEW_CGROUPS && field == FIELD_CGROUP)
			return table->columns[i];
		if (!label && (field == FIELD_NAME || field == FIELD_COMMAND))
			label = table->columns[i];
	}
	return label;
}

static bool is_unsupported(const struct frame *frame, const struct column *column)
{
	return frame_cell(frame, &frame->tasks.list[0], column).value.quality ==
	       QUALITY_UNSUPPORTED;
}

/* Where the PMU lacks a column of the default screen, the estimate that stands for it takes its
 * place. */
static void substitute_estimate(const struct frame *frame, const struct column **columns,
				size_t count)
{
	const struct column *estimate =
		catalog_key_columns(metrics_catalog(frame->metrics))->est_memory_pct;
	size_t place = count;

	if (frame->tasks.count == 0 || is_unsupported(frame, estimate))
		return;
	for (size_t i = 0; i < count; i++) {
		if (columns[i] == estimate)
			return;
		if (columns[i]->estimate == estimate && is_unsupported(frame, columns[i]))
			place = i;
	}
	if (place < count)
		columns[place] = estimate;
}

struct table *table_new(const struct frame *frame, const struct query *query)
{
	struct arena arena = { 0 };
	struct table *table = xcalloc(1, sizeof(*table));
	const struct column **columns =
		arena_alloc(&arena, TABLE_MAX_COLUMNS * ELEMENT_SIZE(columns));
	struct query *copy = arena_copy(&arena, query, sizeof(*copy));
	const bool hardware = frame->snapshot->plan->counters == COUNTERS_HARDWARE;

	copy->filter = query_filter(query, &query->filter);
	copy->watch = query_filter(query, &query->watch);
	*table = (struct table){
		.frame = frame,
		.metrics = frame->metrics,
		.snapshot = frame->snapshot,
		.query = copy,
		.view = frame->view,
		.columns = columns,
		.column_count =
			query_choose_columns(query, frame->metrics, frame->view, hardware, columns),
		.tree = frame->view == VIEW_CGROUPS || (query->tree && view_has_tasks(frame->view)),
		.refresh = query->stamps.first_refresh + frame->number,
		.summary = frame->summary,
		.arena = arena,
	};
	if (hardware && !query->for_scripts && query->column_count == 0 &&
	    query->screen == catalog_screen(metrics_catalog(frame->metrics), 0))
		substitute_estimate(frame, columns, table->column_count);
	table->label = find_label(table);
	add_rows(table);
	if (table->sort != query->sort)
		table->sort_note =
			arena_printf(&table->arena, "Sorted by %s, as %s is not available here.",
				     table->sort->id, query->sort->id);
	return table;
}

void table_free(const struct table *table)
{
	struct table *owned = (struct table *)table;

	if (owned)
		arena_free(&owned->arena);
	free(owned);
}
