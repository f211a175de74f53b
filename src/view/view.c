#include "stalltop/view/view.h"
#include "stalltop/base/clock.h"

#include <stdlib.h>

#include "rows.h"
#include "stalltop/analysis/cell.h"
#include "stalltop/analysis/focus.h"
#include "stalltop/analysis/history.h"
#include "stalltop/analysis/summary.h"

struct view {
	const struct model *model;
	struct query query;
	struct row_store store;
	struct trails trails;
	struct layout layout;
	struct row_list rows;
	struct table table;
	char sort_note[160];
};

void query_init(struct query *query, const struct catalog *catalog)
{
	*query = (struct query){
		.view = VIEW_PROCESSES,
		.screen = catalog_screen(catalog, 0),
		.sort = catalog_key_columns(catalog)->cpu_pct,
		.interval_ns = INTERVAL_DEFAULT_S * NS_PER_S,
		.kernel_mode = KERNEL_MODE_AUTO,
	};
}

const char *view_kind_name(enum view_kind kind)
{
	static const char *const names[VIEW_COUNT] = {
		[VIEW_PROCESSES] = "processes",
		[VIEW_THREADS] = "threads",
		[VIEW_CGROUPS] = "cgroups",
		[VIEW_CPUS] = "cpus",
	};

	return names[kind];
}

bool view_has_tasks(enum view_kind kind)
{
	return kind == VIEW_PROCESSES || kind == VIEW_THREADS;
}

/* A column can make command lines known, but only the option makes a filter search them. */
static void adopt_query(struct view *view, const struct query *query)
{
	view->query = *query;
	view->query.filter.by_command |= query->commands;
	view->query.watch.by_command |= query->commands;
}

struct view *view_new(const struct model *model, const struct query *query)
{
	struct view *view = xcalloc(1, sizeof(*view));

	view->model = model;
	adopt_query(view, query);
	view->store.model = model;
	view->store.evaluator = evaluator_new(model);
	view->table.model = model;
	view->table.query = &view->query;
	view->table.columns = view->layout.columns;
	return view;
}

void view_free(struct view *view)
{
	if (!view)
		return;
	row_list_release(&view->rows);
	trails_release(&view->trails);
	row_store_release(&view->store);
	evaluator_free(view->store.evaluator);
	free(view);
}

static bool has_hardware(const struct snapshot *snapshot)
{
	return snapshot->plan->counters == COUNTERS_HARDWARE;
}

static void fill_table(struct view *view)
{
	struct table *table = &view->table;

	table->view = view->store.view;
	layout_choose(&view->layout, view->model, &view->query, table->view,
		      has_hardware(table->snapshot));
	row_list_build(&view->rows, &view->store, &view->query, &view->layout);
	table->column_count = view->layout.count;
	table->label = layout_label(&view->layout, table->view);
	table->sort = view->rows.sort;
	snprintf(view->sort_note, sizeof(view->sort_note),
		 "Sorted by %s, as %s is not available here.", table->sort->id,
		 view->query.sort->id);
	table->sort_note = table->sort == view->query.sort ? NULL : view->sort_note;
	table->tree = view->rows.tree;
	table->rows = view->rows.rows;
	table->row_count = view->rows.count;
}

void view_set_query(struct view *view, const struct query *query)
{
	const struct query before = view->query;

	adopt_query(view, query);

	const bool regroup = query->view != before.view ||
			     !task_filter_equal(&view->query.filter, &before.filter);

	if (!query->sticky)
		row_store_forget_exited(&view->store);
	if (view->table.snapshot && regroup) {
		row_store_regroup(&view->store, &view->query);
		view->table.summary = summary_compute(&view->store, &view->query.filter);
	}
	if (view->table.snapshot)
		fill_table(view);
}

void view_set_snapshot(struct view *view, const struct snapshot *snapshot)
{
	/* Verdicts would take one interval for two. */
	if (snapshot == view->table.snapshot)
		return;
	row_store_advance(&view->store, snapshot, &view->query);

	const struct focus_list focus = focus_choose(&view->store, &view->query);

	trails_advance(&view->trails, &view->store, focus.sources, focus.count);
	view->table.refresh =
		view->table.snapshot ? view->table.refresh + 1 : view->query.first_refresh;
	view->table.snapshot = snapshot;
	view->table.summary = summary_compute(&view->store, &view->query.filter);
	fill_table(view);
}

void view_forget(struct view *view)
{
	trails_release(&view->trails);
	row_store_release(&view->store);
	view->table.snapshot = NULL;
}

const struct table *view_table(const struct view *view)
{
	return view->table.snapshot ? &view->table : NULL;
}

static void demand_column(const struct view *view, const struct column *column, struct needs *needs,
			  struct demand *demand)
{
	model_column_needs(view->model, column, needs);
	if (column->field == FIELD_COMMAND)
		demand->commands = true;
	if (column->field == FIELD_CGROUP)
		demand->cgroups = true;
}

static void demand_layout(const struct view *view, bool hardware, struct needs *needs,
			  struct demand *demand)
{
	struct layout layout;

	layout_choose(&layout, view->model, &view->query, view->query.view, hardware);
	for (size_t i = 0; i < layout.count; i++)
		demand_column(view, layout.columns[i], needs, demand);
}

void view_demand(const struct view *view, struct demand *demand)
{
	const struct key_columns *keys = catalog_key_columns(model_catalog(view->model));
	const struct column *const summary[] = { keys->cpu_pct, keys->ipc, keys->stalled_cpu_pct,
						 keys->ghz };
	const struct snapshot *snapshot = view->table.snapshot;
	const struct query *query = &view->query;
	struct needs needs = { 0 };

	*demand = (struct demand){
		.interval_ns = query->interval_ns,
		.kernel_mode = query->kernel_mode,
		.filter = query->filter,
		.threads = query->view == VIEW_THREADS,
		.idle = (query->idle || query->follow) && query->view != VIEW_CPUS,
		.cgroups = query->cgroups || query->view == VIEW_CGROUPS || query->filter.cgroup[0],
		.cpus = query->view == VIEW_CPUS,
		.ancestors = query->tree && view_has_tasks(query->view),
		.commands = query->commands,
	};
	/* Until the first snapshot, it is not known which of the screen's two forms will show. */
	if (!snapshot || has_hardware(snapshot))
		demand_layout(view, true, &needs, demand);
	if (!snapshot || !has_hardware(snapshot))
		demand_layout(view, false, &needs, demand);
	demand_column(view, query->sort, &needs, demand);
	if (query->sort->estimate)
		demand_column(view, query->sort->estimate, &needs, demand);
	for (size_t i = 0; i < ARRAY_LENGTH(summary); i++)
		demand_column(view, summary[i], &needs, demand);
	model_verdict_needs(view->model, &needs);
	demand->figures = needs.figures;
	demand->events = needs.events;
	demand->sets = needs.sets & ~(1U << SET_MAIN);
	focus_demand(&view->store, query, demand);
}

struct cell view_cell(const struct view *view, const struct row *row, const struct column *column)
{
	evaluator_select(view->store.evaluator, &row->source->counts);
	return cell_compute(view->store.evaluator, row->source, column);
}

bool view_find(const struct view *view, const struct task_id *id, struct row *row)
{
	const struct row_source *source = row_store_find_source(&view->store, id);

	if (source)
		*row = row_of(source, &view->query);
	return source != NULL;
}

void view_diagnose(const struct view *view, const struct row *row, struct diagnosis *diagnosis)
{
	evaluator_select(view->store.evaluator, &row->source->counts);
	diagnosis_make(diagnosis, view->store.evaluator, row->source->verdicts.shown);
}

void view_trend(const struct view *view, const struct row *row, struct trend *trend)
{
	trails_get(&view->trails, &view->store, row->source, trend);
}
