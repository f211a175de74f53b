/* Works out what a query asks for: the columns of the table, the scope of the analysis, and the
 * demand on the source. */
#include "stalltop/view/query.h"

#include "stalltop/base/clock.h"

struct column_choice {
	struct column_layout *layout;
	const struct metrics *metrics;
	const struct key_columns *keys;
	enum view_kind view;
	bool commands;
};

static bool lists(const struct column_list *list, const struct column *column)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->columns[i] == column)
			return true;
	return false;
}

/* Does nothing if the column is there already, or if there is no room. */
static void insert(const struct column **columns, size_t *count, size_t place,
		   const struct column *column)
{
	if (*count == TABLE_MAX_COLUMNS || lists(&(struct column_list){ columns, *count }, column))
		return;
	for (size_t i = (*count)++; i > place; i--)
		columns[i] = columns[i - 1];
	columns[place] = column;
}

static void add(struct column_layout *layout, const struct column *column)
{
	insert(layout->columns, &layout->count, layout->count, column);
}

/* Whether the view's rows can have a value in the column. */
static bool suits(const struct column_choice *choice, const struct column *column)
{
	struct needs needs = { 0 };

	if (column->field != FIELD_NONE)
		return view_has_tasks(choice->view) || column->field == FIELD_VERDICT;
	metrics_column_needs(choice->metrics, column, &needs);
	return choice->view == VIEW_CGROUPS ||
	       !(needs.figures & ~figures_with(choice->view == VIEW_CPUS ? OF_CPU : OF_TASK));
}

static void add_for_people(const struct column_choice *choice, const struct column_list *list)
{
	const struct key_columns *keys = choice->keys;

	for (size_t i = 0; i < list->count; i++) {
		const struct column *column = list->columns[i];

		if (choice->view == VIEW_THREADS && column == keys->pid && !lists(list, keys->tid))
			column = keys->tid;
		if (choice->commands && column == keys->name)
			column = keys->command;
		if (suits(choice, column))
			add(choice->layout, column);
	}
	if (choice->view == VIEW_CGROUPS)
		add(choice->layout, keys->cgroup);
}

/* A script must find its keys whatever the options, so here an option only adds a column. */
static void add_for_scripts(const struct column_choice *choice, const struct column_list *list)
{
	const struct key_columns *keys = choice->keys;

	for (size_t i = 0; i < list->count; i++) {
		add(choice->layout, list->columns[i]);
		if (choice->view == VIEW_THREADS && list->columns[i] == keys->pid)
			add(choice->layout, keys->tid);
		if (choice->commands && list->columns[i] == keys->name)
			add(choice->layout, keys->command);
	}
}

static void add_view_columns(const struct column_choice *choice, bool for_scripts)
{
	if (choice->view == VIEW_CGROUPS) {
		if (for_scripts)
			add(choice->layout, choice->keys->cgroup);
		add(choice->layout, choice->keys->processes);
	} else if (choice->view == VIEW_CPUS) {
		add(choice->layout, choice->keys->cpu);
		add(choice->layout, choice->keys->core_type);
		add(choice->layout, choice->keys->node);
	}
}

/* Fits columns to another view than they were chosen for. Tasks need an ID and a name. */
static void add_adapted(const struct column_choice *choice, const struct query *query)
{
	const struct key_columns *keys = choice->keys;
	const struct column_list list = { (const struct column **)query->columns,
					  query->column_count };
	const bool nameless = view_has_tasks(choice->view) && !lists(&list, keys->name) &&
			      !lists(&list, keys->command) && !lists(&list, keys->pid);

	add_view_columns(choice, false);
	if (nameless)
		add(choice->layout, choice->view == VIEW_THREADS ? keys->tid : keys->pid);
	add_for_people(choice, &list);
	if (nameless)
		add(choice->layout, choice->commands ? keys->command : keys->name);
}

/* Puts it after the task's ID, or else first. */
static void show_user(struct column_layout *layout, const struct key_columns *keys)
{
	size_t place = layout->count;

	while (place > 0 && layout->columns[place - 1] != keys->pid &&
	       layout->columns[place - 1] != keys->tid)
		place--;
	insert(layout->columns, &layout->count, place, keys->user);
}

static void hide_user(struct column_layout *layout)
{
	size_t kept = 0;

	for (size_t i = 0; i < layout->count; i++)
		if (layout->columns[i]->field != FIELD_USER)
			layout->columns[kept++] = layout->columns[i];
	if (kept > 0)
		layout->count = kept;
}

static bool names_rows(const struct column *column)
{
	return column->field == FIELD_NAME || column->field == FIELD_COMMAND;
}

/* A list of cgroups has no name, and ends with the cgroup. */
static void insert_before_name(const struct column **columns, size_t *count,
			       const struct column *column)
{
	size_t place = 0;

	while (place < *count && !names_rows(columns[place]) &&
	       !(place + 1 == *count && columns[place]->field == FIELD_CGROUP))
		place++;
	insert(columns, count, place, column);
}

/* Scripts get them last, so that the other columns of CSV keep their places. */
static void add_cgroup_gauges(const struct column_choice *choice, const struct query *query)
{
	const struct key_columns *keys = choice->keys;
	const struct column *gauges[] = { keys->cgroup_memory_bytes, keys->quota_pct,
					  keys->throttled_pct };
	struct column_layout *layout = choice->layout;

	for (size_t i = 0; i < ARRAY_LENGTH(gauges); i++) {
		if (query->for_scripts)
			add(layout, gauges[i]);
		else if (query->screen == catalog_screen(metrics_catalog(choice->metrics), 0))
			insert_before_name(layout->columns, &layout->count, gauges[i]);
	}
}

void query_add_extra(struct query *query, const struct column *column)
{
	if (query->column_count > 0)
		insert_before_name(query->columns, &query->column_count, column);
	if (query->extra_count < TABLE_MAX_EXTRAS)
		query->extras[query->extra_count++] = column;
}

void layout_choose(struct column_layout *layout, const struct metrics *metrics,
		   const struct query *query, enum view_kind view, bool hardware)
{
	const struct catalog *catalog = metrics_catalog(metrics);
	const struct column_list *own =
		hardware ? &query->screen->hardware : &query->screen->software;
	const struct column_choice choice = { layout, metrics, catalog_key_columns(catalog), view,
					      query->commands };

	layout->count = 0;
	if (query->column_count > 0 && query->adapts_columns) {
		add_adapted(&choice, query);
	} else if (query->column_count > 0) {
		for (size_t i = 0; i < query->column_count; i++)
			add(layout, query->columns[i]);
	} else {
		add_view_columns(&choice, query->for_scripts);
		if (query->for_scripts) {
			add_for_scripts(&choice, catalog_script_columns(catalog));
			add_for_scripts(&choice, own);
		} else {
			add_for_people(&choice, own);
		}
		for (size_t i = 0; i < query->extra_count; i++)
			insert_before_name(layout->columns, &layout->count, query->extras[i]);
		if (view == VIEW_CGROUPS)
			add_cgroup_gauges(&choice, query);
	}
	if (query->user_column == USER_COLUMN_SHOWN && view_has_tasks(view))
		show_user(layout, choice.keys);
	else if (query->user_column == USER_COLUMN_HIDDEN && !query->for_scripts)
		hide_user(layout);
}

const struct column *layout_label(const struct column_layout *layout, enum view_kind view)
{
	const struct column *label = NULL;

	for (size_t i = 0; i < layout->count; i++) {
		const enum field field = layout->columns[i]->field;

		if (view == VIEW_CGROUPS && field == FIELD_CGROUP)
			return layout->columns[i];
		if (!label && names_rows(layout->columns[i]))
			label = layout->columns[i];
	}
	return label;
}

void query_init(struct query *query, const struct catalog *catalog)
{
	*query = (struct query){
		.view = VIEW_PROCESSES,
		.screen = catalog_screen(catalog, 0),
		.sort = catalog_key_columns(catalog)->cpu_pct,
		.collection.interval_ns = INTERVAL_DEFAULT_S * NS_PER_S,
		.collection.kernel_mode = KERNEL_MODE_AUTO,
	};
}

struct task_filter query_filter(const struct query *query, const struct task_filter *filter)
{
	struct task_filter applied = *filter;

	applied.by_command |= query->commands;
	return applied;
}

static void demand_layout(const struct query *query, const struct analysis *analysis, bool hardware,
			  struct demand *demand)
{
	struct column_layout layout;

	layout_choose(&layout, analysis_metrics(analysis), query, query->view, hardware);
	for (size_t i = 0; i < layout.count; i++)
		analysis_demand_column(analysis, layout.columns[i], demand);
}

/* Whether a cgroup's row has a sum, such as resident memory, that needs the idle processes too. */
static bool sums_idle_processes(const struct query *query, const struct analysis *analysis)
{
	struct demand demand = { 0 };

	if (query->view != VIEW_CGROUPS)
		return false;
	demand_layout(query, analysis, true, &demand);
	demand_layout(query, analysis, false, &demand);
	analysis_demand_column(analysis, query->sort, &demand);
	return demand.figures & figures_summed(OVER_ROWS_PROCESS);
}

void query_apply(const struct query *query, struct analysis *analysis)
{
	const struct analysis_scope scope = {
		.view = query->view,
		.filter = query_filter(query, &query->filter),
		.keeps_exited = query->sticky,
		.hides_idle = !query->idle && sums_idle_processes(query, analysis),
		.selected = query->cursor.selected,
		.inspected = query->cursor.inspected,
	};

	analysis_set_scope(analysis, &scope);
}

void query_demand(const struct query *query, const struct analysis *analysis, struct demand *demand)
{
	const struct frame *frame = analysis_frame(analysis);
	const bool hardware = frame && frame->snapshot->plan->counters == COUNTERS_HARDWARE;

	analysis_demand(analysis, demand);
	demand->interval_ns = query->collection.interval_ns;
	demand->kernel_mode = query->collection.kernel_mode;
	demand->idle = (query->idle || query->cursor.follow) && query->view != VIEW_CPUS;
	demand->ancestors = query->tree && view_has_tasks(query->view);
	demand->cgroups |= query->collection.cgroups;
	demand->commands |= query->commands;
	demand->source_lines = query->cursor.source_lines;
	demand_layout(query, analysis, hardware, demand);
	/* Until the first snapshot, it is not known which of the screen's two forms will show. */
	if (!frame)
		demand_layout(query, analysis, true, demand);
	analysis_demand_column(analysis, query->sort, demand);
	if (query->sort->estimate)
		analysis_demand_column(analysis, query->sort->estimate, demand);
	demand->idle |= sums_idle_processes(query, analysis);
	demand->cgroup_samples = query->view == VIEW_CGROUPS
					 ? demand->figures & figures_with(OF_CGROUP)
					 : query->collection.cgroups && !demand->threads;
}
