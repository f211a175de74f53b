#include "stalltop/view/view.h"
#include "stalltop/base/clock.h"

#include <stdlib.h>

#include "rows.h"
#include "stalltop/analysis/cell.h"
#include "stalltop/analysis/focus.h"
#include "stalltop/analysis/history.h"
#include "stalltop/analysis/summary.h"

struct table {
	const struct model *model;
	struct query query;
	struct census census;
	struct trails trails;
	struct layout layout;
	struct row_list rows;
	struct sheet sheet;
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

const char *view_name(enum view view)
{
	static const char *const names[VIEW_COUNT] = {
		[VIEW_PROCESSES] = "processes",
		[VIEW_THREADS] = "threads",
		[VIEW_CGROUPS] = "cgroups",
		[VIEW_CPUS] = "cpus",
	};

	return names[view];
}

bool view_has_tasks(enum view view)
{
	return view == VIEW_PROCESSES || view == VIEW_THREADS;
}

/* A column can make command lines known, but only the option makes a filter search them. */
static void adopt_query(struct table *table, const struct query *query)
{
	table->query = *query;
	table->query.filter.by_command |= query->commands;
	table->query.watch.by_command |= query->commands;
}

struct table *table_new(const struct model *model, const struct query *query)
{
	struct table *table = xcalloc(1, sizeof(*table));

	table->model = model;
	adopt_query(table, query);
	table->census.model = model;
	table->census.evaluator = evaluator_new(model);
	table->sheet.model = model;
	table->sheet.query = &table->query;
	table->sheet.columns = table->layout.columns;
	return table;
}

void table_free(struct table *table)
{
	if (!table)
		return;
	row_list_release(&table->rows);
	trails_release(&table->trails);
	census_release(&table->census);
	evaluator_free(table->census.evaluator);
	free(table);
}

static bool has_hardware(const struct snapshot *snapshot)
{
	return snapshot->plan->counters == COUNTERS_HARDWARE;
}

static void fill_sheet(struct table *table)
{
	struct sheet *sheet = &table->sheet;

	sheet->view = table->census.view;
	layout_choose(&table->layout, table->model, &table->query, sheet->view,
		      has_hardware(sheet->snapshot));
	row_list_build(&table->rows, &table->census, &table->query, &table->layout);
	sheet->column_count = table->layout.count;
	sheet->label = layout_label(&table->layout, sheet->view);
	sheet->sort = table->rows.sort;
	snprintf(table->sort_note, sizeof(table->sort_note),
		 "Sorted by %s, as %s is not available here.", sheet->sort->id,
		 table->query.sort->id);
	sheet->sort_note = sheet->sort == table->query.sort ? NULL : table->sort_note;
	sheet->tree = table->rows.tree;
	sheet->rows = table->rows.rows;
	sheet->row_count = table->rows.count;
}

void table_set_query(struct table *table, const struct query *query)
{
	const struct query before = table->query;

	adopt_query(table, query);

	const bool regroup = query->view != before.view ||
			     !task_filter_equal(&table->query.filter, &before.filter);

	if (!query->sticky)
		census_forget_exited(&table->census);
	if (table->sheet.snapshot && regroup) {
		census_regroup(&table->census, &table->query);
		table->sheet.summary = summary_compute(&table->census, &table->query.filter);
	}
	if (table->sheet.snapshot)
		fill_sheet(table);
}

void table_set_snapshot(struct table *table, const struct snapshot *snapshot)
{
	/* Verdicts would take one interval for two. */
	if (snapshot == table->sheet.snapshot)
		return;
	census_advance(&table->census, snapshot, &table->query);

	const struct focus_list focus = focus_choose(&table->census, &table->query);

	trails_advance(&table->trails, &table->census, focus.sources, focus.count);
	table->sheet.refresh =
		table->sheet.snapshot ? table->sheet.refresh + 1 : table->query.first_refresh;
	table->sheet.snapshot = snapshot;
	table->sheet.summary = summary_compute(&table->census, &table->query.filter);
	fill_sheet(table);
}

void table_forget(struct table *table)
{
	trails_release(&table->trails);
	census_release(&table->census);
	table->sheet.snapshot = NULL;
}

const struct sheet *table_sheet(const struct table *table)
{
	return table->sheet.snapshot ? &table->sheet : NULL;
}

static void demand_column(const struct table *table, const struct column *column,
			  struct needs *needs, struct demand *demand)
{
	model_column_needs(table->model, column, needs);
	if (column->field == FIELD_COMMAND)
		demand->commands = true;
	if (column->field == FIELD_CGROUP)
		demand->cgroups = true;
}

static void demand_layout(const struct table *table, bool hardware, struct needs *needs,
			  struct demand *demand)
{
	struct layout layout;

	layout_choose(&layout, table->model, &table->query, table->query.view, hardware);
	for (size_t i = 0; i < layout.count; i++)
		demand_column(table, layout.columns[i], needs, demand);
}

void table_demand(const struct table *table, struct demand *demand)
{
	const struct key_columns *keys = catalog_key_columns(model_catalog(table->model));
	const struct column *const summary[] = { keys->cpu_pct, keys->ipc, keys->stalled_cpu_pct,
						 keys->ghz };
	const struct snapshot *snapshot = table->sheet.snapshot;
	const struct query *query = &table->query;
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
		demand_layout(table, true, &needs, demand);
	if (!snapshot || !has_hardware(snapshot))
		demand_layout(table, false, &needs, demand);
	demand_column(table, query->sort, &needs, demand);
	if (query->sort->estimate)
		demand_column(table, query->sort->estimate, &needs, demand);
	for (size_t i = 0; i < ARRAY_LENGTH(summary); i++)
		demand_column(table, summary[i], &needs, demand);
	model_verdict_needs(table->model, &needs);
	demand->figures = needs.figures;
	demand->events = needs.events;
	demand->sets = needs.sets & ~(1U << SET_MAIN);
	focus_demand(&table->census, query, demand);
}

struct cell table_cell(const struct table *table, const struct row *row,
		       const struct column *column)
{
	evaluator_select(table->census.evaluator, &row->source->counts);
	return cell_compute(table->census.evaluator, row->source, column);
}

bool table_find(const struct table *table, const struct task_id *id, struct row *row)
{
	const struct row_source *source = census_find_source(&table->census, id);

	if (source)
		*row = row_of(source, &table->query);
	return source != NULL;
}

void table_diagnose(const struct table *table, const struct row *row, struct diagnosis *diagnosis)
{
	evaluator_select(table->census.evaluator, &row->source->counts);
	diagnosis_make(diagnosis, table->census.evaluator, row->source->verdicts.shown);
}

void table_trend(const struct table *table, const struct row *row, struct trend *trend)
{
	trails_get(&table->trails, &table->census, row->source, trend);
}
