/* Filters and sorts the rows of a frame, arranges them as a tree, and fills in their cells. */
#include <stdlib.h>
#include <string.h>

#include "stalltop/view/view.h"

struct row_candidate {
	const struct frame_row *source;
	struct cell key;
	double cpu_seconds;
	bool wanted; /* Otherwise it is listed only if a descendant is. */
	struct branch branch;
};

/* Takes candidates in sort order. Leaves the wanted ones and their ancestors, each before its
 * children, and returns how many those are. One whose parent is missing is a root, and so is one of
 * any cycle. */
static size_t tree_arrange(struct row_candidate *candidates, size_t count, bool threads);

struct branch_node {
	struct row_candidate candidate;
	struct branch_node *parent, *first_child, *next_sibling;
	const struct branch_node *reached_from; /* NULL unless it is to be listed. */
};

/* The nodes, by ID. */
struct node_index {
	struct branch_node **nodes;
	size_t count;
	bool threads;
};

static const struct row_id *id_of(const struct branch_node *node)
{
	return &node->candidate.source->id;
}

static int compare_nodes(const void *a, const void *b)
{
	return row_id_compare(id_of(*(struct branch_node *const *)a),
			      id_of(*(struct branch_node *const *)b));
}

/* Returns the row with that ID. Of a task's ID, the start time is only an upper bound. */
static struct branch_node *find(const struct node_index *index, struct row_id id)
{
	size_t low = 0, high = index->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (row_id_compare(id_of(index->nodes[middle]), &id) <= 0)
			low = middle + 1;
		else
			high = middle;
	}

	struct branch_node *node = low > 0 ? index->nodes[low - 1] : NULL;

	if (node)
		id.task.start_ticks = id_of(node)->task.start_ticks;
	return node && row_id_compare(id_of(node), &id) == 0 ? node : NULL;
}

static struct branch_node *find_task(const struct node_index *index, pid_t pid)
{
	/* Among threads, the main one stands for its process. */
	return find(index,
		    (struct row_id){ .task = { pid, index->threads ? pid : 0, UINT64_MAX } });
}

static struct branch_node *find_parent(const struct node_index *index, const struct frame_row *row)
{
	const struct task_id *id = &row->id.task;

	if (row->id.kind == ROW_CGROUP)
		return find(index,
			    (struct row_id){ .kind = ROW_CGROUP, .key = row->cgroup.parent_key });

	struct branch_node *leader =
		id->tid && id->tid != id->pid ? find_task(index, id->pid) : NULL;

	return leader || row->task->parent <= 0 ? leader : find_task(index, row->task->parent);
}

static void climb(const struct node_index *index, struct branch_node *start)
{
	for (struct branch_node *node = start; node && !node->reached_from; node = node->parent) {
		node->reached_from = start;
		node->parent = find_parent(index, node->candidate.source);
		if (node->parent && node->parent->reached_from == start)
			node->parent = NULL;
	}
}

/* Without recursion: a chain of processes can be as long as the table. */
static size_t flatten(struct branch_node *first_root, struct row_candidate *out)
{
	size_t count = 0;

	for (struct branch_node *node = first_root; node;) {
		if (node->parent) {
			const struct branch *above = &node->parent->candidate.branch;

			node->candidate.branch = (struct branch){
				above->depth + 1,
				above->continuing << 1 | (node->next_sibling != NULL),
			};
		}
		out[count++] = node->candidate;
		if (node->first_child) {
			node = node->first_child;
			continue;
		}
		while (node && !node->next_sibling)
			node = node->parent;
		node = node ? node->next_sibling : NULL;
	}
	return count;
}

static size_t tree_arrange(struct row_candidate *candidates, size_t count, bool threads)
{
	struct branch_node *nodes = xcalloc(count, sizeof(*nodes));
	const struct node_index index = { xcalloc(count, sizeof(struct branch_node *)), count,
					  threads };
	struct branch_node *first_root = NULL;

	for (size_t i = 0; i < count; i++) {
		nodes[i].candidate = candidates[i];
		index.nodes[i] = &nodes[i];
	}
	qsort(index.nodes, count, sizeof(struct branch_node *), compare_nodes);
	for (size_t i = 0; i < count; i++)
		if (candidates[i].wanted)
			climb(&index, &nodes[i]);
	for (size_t i = count; i-- > 0;) {
		struct branch_node **first =
			nodes[i].parent ? &nodes[i].parent->first_child : &first_root;

		if (nodes[i].reached_from) {
			nodes[i].next_sibling = *first;
			*first = &nodes[i];
		}
	}
	count = flatten(first_root, candidates);
	free(index.nodes);
	free(nodes);
	return count;
}

/* The rows that may be listed. In a tree that includes unwanted ones, which may be ancestors. */
struct row_candidates {
	const struct table *table;
	struct row_candidate *list;
	size_t count;
};

struct sort_order {
	bool ascending;
	bool ties_by_id; /* Equal names keep their places, but of equal amounts the busier leads. */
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

	if (contains(row->name, text))
		return true;
	if (!task)
		return contains(row->id.kind == ROW_CPU ? row->cpu.core_type : row->cgroup.path,
				text);
	return contains(task->process_name, text) || contains(task->user, text) ||
	       contains(task->command, text) || number_contains(task->id.pid, text) ||
	       number_contains(task->id.tid, text);
}

static bool is_flagged(const struct frame_row *row)
{
	return row->low_ipc || (row->judgement.verdict && row->judgement.verdict->flagged);
}

static bool is_idle(const struct frame_row *row, const struct query *query)
{
	const struct value cpu = row->counts.figures[FIGURE_CPU_SECONDS];

	return !row->ran || (row->task && value_known(cpu) &&
			     100 * cpu.number < query->idle_below_pct * row->counts.seconds);
}

static bool is_followed(const struct frame_row *row, const struct query *query)
{
	return query->cursor.follow && row_id_compare(&row->id, &query->cursor.selected) == 0;
}

static bool is_listed(const struct frame_row *row, const struct query *query)
{
	const bool even_idle =
		query->idle || (row->task && task_filter_names(&query->filter, &row->id.task));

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
		/* The copy that is kept of an exited task takes the place of its final interval. */
		const bool replaced = row->copied && table->frame->exited.count > 0;

		if (replaced || (row->task && !task_filter_matches(&query->filter, row->task)))
			continue;

		const bool wanted = is_listed(row, query) && (!query->flagged || is_flagged(row)) &&
				    (!query->text[0] || row_contains(row, query->text));

		if (wanted || table->tree)
			candidates->list[candidates->count++] = (struct row_candidate){
				.source = row,
				.cpu_seconds =
					value_or_zero(row->counts.figures[FIGURE_CPU_SECONDS]),
				.wanted = wanted,
			};
	}
}

/* Whether waiting would give the column no value in any row. Idle rows are no evidence, since they
 * lack some figures even where those work. */
static bool is_lacking(const struct row_candidates *candidates, const struct column *column)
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

	if (!is_lacking(candidates, wanted))
		return wanted;
	if (estimate && !is_lacking(candidates, estimate))
		return estimate;
	return catalog_key_columns(metrics_catalog(candidates->table->metrics))->cpu_pct;
}

/* Negative if `a` is the smaller, or the less severe. Both must be known. */
static int compare_cells(const struct cell *a, const struct cell *b)
{
	if (a->value.number != b->value.number)
		return a->value.number < b->value.number ? -1 : 1;
	return a->text && b->text ? strcasecmp(a->text, b->text) : 0;
}

static int compare_candidates(const void *a, const void *b, void *context)
{
	const struct row_candidate *first = a, *second = b;
	const struct sort_order *sort = context;
	const bool known = value_known(first->key.value);

	if (known != value_known(second->key.value))
		return known ? -1 : 1;

	const int order = known ? compare_cells(&first->key, &second->key) : 0;

	if (order != 0)
		return (order < 0) == sort->ascending ? -1 : 1;
	if (!(known && sort->ties_by_id) && first->cpu_seconds != second->cpu_seconds)
		return first->cpu_seconds > second->cpu_seconds ? -1 : 1;
	if (first->source->id.kind == ROW_CGROUP)
		return strcmp(first->source->cgroup.path, second->source->cgroup.path);
	return row_id_compare(&first->source->id, &second->source->id);
}

/* Sorts the candidates and applies `top`. Returns how many are rows, and leaves those first. */
static size_t arrange(const struct row_candidates *candidates)
{
	const struct table *table = candidates->table;
	const struct query *query = table->query;
	struct sort_order sort = { table->sort->ascending != query->reverse,
				   table->sort->ascending };
	struct row_candidate *list = candidates->list;
	size_t wanted = 0;

	for (size_t i = 0; i < candidates->count; i++)
		list[i].key = frame_cell(table->frame, list[i].source, table->sort);
	qsort_r(list, candidates->count, sizeof(*list), compare_candidates, &sort);
	for (size_t i = 0; i < candidates->count; i++) {
		list[i].wanted &= query->top == 0 || wanted < query->top ||
				  is_followed(list[i].source, query);
		wanted += list[i].wanted;
	}
	if (table->tree)
		return tree_arrange(list, candidates->count, table->view == VIEW_THREADS);
	/* A followed row may lie far below the others. */
	for (size_t i = wanted; i < candidates->count; i++)
		if (list[i].wanted)
			list[wanted - 1] = list[i];
	return wanted;
}

static struct row make_row(const struct table *table, const struct row_candidate *candidate,
			   struct cell *cells)
{
	const struct frame_row *source = candidate->source;
	const struct task_filter *watch = &table->query->watch;

	frame_cells(table->frame, source, table->columns, table->column_count, cells);
	return (struct row){
		.source = source,
		.flagged = is_flagged(source),
		.idle = is_idle(source, table->query),
		.watched = source->task && task_filter_is_set(watch) &&
			   task_filter_matches(watch, source->task),
		.context = !candidate->wanted,
		.branch = candidate->branch,
		.cells = cells,
	};
}

static void add_rows(struct table *table)
{
	const struct frame *frame = table->frame;
	const size_t most = frame->tasks.count + frame->exited.count + frame->groups.count;
	struct row_candidates candidates = {
		table, xreallocarray(NULL, most, sizeof(struct row_candidate)), 0
	};

	gather(&candidates, &frame->groups);
	if (view_has_tasks(frame->view)) {
		gather(&candidates, &frame->tasks);
		gather(&candidates, &frame->exited);
	}
	table->sort = choose_sort(&candidates);
	table->row_count = arrange(&candidates);

	struct row *rows = arena_alloc(&table->arena, table->row_count * sizeof(*rows));
	struct cell *cells =
		arena_alloc(&table->arena, table->row_count * table->column_count * sizeof(*cells));

	for (size_t i = 0; i < table->row_count; i++)
		rows[i] = make_row(table, &candidates.list[i], &cells[i * table->column_count]);
	table->rows = rows;
	free(candidates.list);
}

struct table *table_new(const struct frame *frame, const struct query *query)
{
	struct arena arena = { 0 };
	struct table *table = xcalloc(1, sizeof(*table));
	struct column_layout *layout = arena_alloc(&arena, sizeof(*layout));
	struct query *copy = arena_alloc(&arena, sizeof(*copy));

	*copy = *query;
	copy->filter = query_filter(query, &query->filter);
	copy->watch = query_filter(query, &query->watch);
	layout_choose(layout, frame->metrics, query, frame->view,
		      frame->snapshot->plan->counters == COUNTERS_HARDWARE);
	*table = (struct table){
		.frame = frame,
		.metrics = frame->metrics,
		.snapshot = frame->snapshot,
		.query = copy,
		.view = frame->view,
		.columns = layout->columns,
		.column_count = layout->count,
		.label = layout_label(layout, frame->view),
		.tree = frame->view == VIEW_CGROUPS || (query->tree && frame->view != VIEW_CPUS),
		.refresh = query->stamps.first_refresh + frame->number,
		.summary = frame->summary,
		.arena = arena,
	};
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
