/* Works out what a query asks for: the columns of the table, the scope of the analysis, and the
 * demand on the source. */
#include "stalltop/view/query.h"

#include "stalltop/base/clock.h"

struct column_choice {
	struct column_list list; /* The columns so far. */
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
static void insert(struct column_list *list, size_t place, const struct column *column)
{
	if (list->count == TABLE_MAX_COLUMNS || lists(list, column))
		return;
	for (size_t i = list->count++; i > place; i--)
		list->columns[i] = list->columns[i - 1];
	list->columns[place] = column;
}

static void add(struct column_choice *choice, const struct column *column)
{
	insert(&choice->list, choice->list.count, column);
}

/* Whether the view's rows can have a value in the column. */
static bool suits(const struct column_choice *choice, const struct column *column)
{
	struct needs needs = { 0 };

	if (column->field == FIELD_ATTRIBUTE)
		return choice->view != VIEW_CPUS;
	if (column->field == FIELD_LIMIT)
		return choice->view != VIEW_CPUS;
	if (choice->view == VIEW_PROGRAMS && column->field != FIELD_NONE)
		return column->field == FIELD_NAME || column->field == FIELD_USER ||
		       column->field == FIELD_CGROUP || column->field == FIELD_VERDICT;
	if (column->field != FIELD_NONE)
		return view_has_tasks(choice->view) || column->field == FIELD_VERDICT;
	metrics_column_needs(choice->metrics, column, &needs);
	return choice->view == VIEW_CGROUPS ||
	       !(needs.figures & ~figures_with(choice->view == VIEW_CPUS ? OF_CPU : OF_TASK));
}

static void add_for_people(struct column_choice *choice, const struct column_list *list)
{
	const struct key_columns *keys = choice->keys;

	for (size_t i = 0; i < list->count; i++) {
		const struct column *column = list->columns[i];

		if (choice->view == VIEW_THREADS && column == keys->pid && !lists(list, keys->tid))
			column = keys->tid;
		if (choice->commands && column == keys->name)
			column = keys->command;
		if (choice->view == VIEW_PROGRAMS && column == keys->command)
			column = keys->name;
		if (suits(choice, column))
			add(choice, column);
	}
	if (choice->view == VIEW_CGROUPS)
		add(choice, keys->cgroup);
}

/* A script must find its keys whatever the options, so here an option only adds a column. */
static void add_for_scripts(struct column_choice *choice, const struct column_list *list)
{
	const struct key_columns *keys = choice->keys;

	for (size_t i = 0; i < list->count; i++) {
		if (list->columns[i] != keys->wasted_cpu_pct &&
		    list->columns[i] != keys->limited_by)
			add(choice, list->columns[i]);
		if (choice->view == VIEW_THREADS && list->columns[i] == keys->pid)
			add(choice, keys->tid);
		if (choice->commands && list->columns[i] == keys->name)
			add(choice, keys->command);
	}
}

static void add_view_columns(struct column_choice *choice, bool for_scripts)
{
	if (choice->view == VIEW_CGROUPS || choice->view == VIEW_PROGRAMS) {
		if (for_scripts)
			add(choice, choice->keys->cgroup);
		add(choice, choice->keys->processes);
	} else if (choice->view == VIEW_CPUS) {
		add(choice, choice->keys->cpu);
		add(choice, choice->keys->core_type);
		add(choice, choice->keys->node);
	}
}

/* Adapts columns that were chosen for another view. Tasks need an ID and a name. */
static void add_adapted(struct column_choice *choice, const struct column_list *list)
{
	const struct key_columns *keys = choice->keys;
	const bool nameless = view_has_tasks(choice->view) && !lists(list, keys->name) &&
			      !lists(list, keys->command) && !lists(list, keys->pid);

	add_view_columns(choice, false);
	if (nameless)
		add(choice, choice->view == VIEW_THREADS ? keys->tid : keys->pid);
	add_for_people(choice, list);
	if (nameless)
		add(choice, choice->commands ? keys->command : keys->name);
	if (choice->view == VIEW_PROGRAMS)
		add(choice, keys->name);
}

/* Puts the user's column after the task's ID, or else first. */
static void show_user(struct column_list *list, const struct key_columns *keys)
{
	size_t place = list->count;

	while (place > 0 && list->columns[place - 1] != keys->pid &&
	       list->columns[place - 1] != keys->tid)
		place--;
	insert(list, place, keys->user);
}

static void hide_user(struct column_list *list)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++)
		if (list->columns[i]->field != FIELD_USER)
			list->columns[kept++] = list->columns[i];
	if (kept > 0)
		list->count = kept;
}

/* A table of cgroups has no name column, so there it goes before a final cgroup column. */
static void insert_before_name(struct column_list *list, const struct column *column)
{
	size_t place = 0;

	for (; place < list->count; place++) {
		const enum field field = list->columns[place]->field;

		if (field == FIELD_NAME || field == FIELD_COMMAND ||
		    (field == FIELD_CGROUP && place + 1 == list->count))
			break;
	}
	insert(list, place, column);
}

static void add_screen(struct column_choice *choice, const struct query *query, bool hardware)
{
	const struct catalog *catalog = metrics_catalog(choice->metrics);
	const struct column_list *own =
		hardware ? &query->screen->hardware : &query->screen->software;
	const struct column *gauges[] = { choice->keys->cgroup_memory_bytes,
					  choice->keys->quota_pct, choice->keys->throttled_pct };

	add_view_columns(choice, query->for_scripts);
	if (query->for_scripts) {
		add_for_scripts(choice, catalog_script_columns(catalog));
		add_for_scripts(choice, own);
	} else {
		add_for_people(choice, own);
	}
	for (size_t i = 0; i < query->extra_count; i++)
		insert_before_name(&choice->list, query->extras[i]);
	/* Scripts get a cgroup's gauges last, so that the other columns of CSV keep their places.
	 */
	for (size_t i = 0; choice->view == VIEW_CGROUPS && i < ARRAY_LENGTH(gauges); i++) {
		if (query->for_scripts)
			add(choice, gauges[i]);
		else if (query->screen == catalog_screen(catalog, 0))
			insert_before_name(&choice->list, gauges[i]);
	}
	/* For the same reason these come after them. */
	if (query->for_scripts) {
		add(choice, choice->keys->wasted_cpu_pct);
		add(choice, choice->keys->limited_by);
	}
}

void query_add_extra(struct query *query, const struct column *column)
{
	struct column_list list = { query->columns, query->column_count };

	if (list.count > 0)
		insert_before_name(&list, column);
	query->column_count = list.count;
	if (query->extra_count < TABLE_MAX_EXTRAS)
		query->extras[query->extra_count++] = column;
}

size_t query_choose_columns(const struct query *query, const struct metrics *metrics,
			    enum view_kind view, bool hardware, const struct column **columns)
{
	const struct column_list chosen = { (const struct column **)query->columns,
					    query->column_count };
	struct column_choice choice = { { columns, 0 },
					metrics,
					catalog_key_columns(metrics_catalog(metrics)),
					view,
					query->commands };

	if (chosen.count == 0)
		add_screen(&choice, query, hardware);
	else if (query->adapts_columns)
		add_adapted(&choice, &chosen);
	else
		for (size_t i = 0; i < chosen.count; i++)
			add(&choice, chosen.columns[i]);
	if (query->user_column == USER_COLUMN_SHOWN && view_has_users(view))
		show_user(&choice.list, choice.keys);
	else if (query->user_column == USER_COLUMN_HIDDEN && !query->for_scripts)
		hide_user(&choice.list);
	return choice.list.count;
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

static void demand_columns(const struct query *query, const struct analysis *analysis,
			   bool hardware, struct demand *demand)
{
	const struct column *columns[TABLE_MAX_COLUMNS];
	const size_t count = query_choose_columns(query, analysis_metrics(analysis), query->view,
						  hardware, columns);

	for (size_t i = 0; i < count; i++)
		analysis_demand_column(analysis, columns[i], demand);
}

/* Whether the rows have a sum, such as resident memory, that needs the idle processes too. */
static bool sums_idle_processes(const struct query *query, const struct analysis *analysis)
{
	struct demand demand = { 0 };

	if (query->view != VIEW_CGROUPS && query->view != VIEW_PROGRAMS)
		return false;
	demand_columns(query, analysis, true, &demand);
	demand_columns(query, analysis, false, &demand);
	analysis_demand_column(analysis, query->sort, &demand);
	return demand.figures & figures_summed(OVER_ROWS_PROCESS);
}

static bool has_branches(const struct query *query)
{
	bool any = false;

	for (size_t i = 0; i < query->collapsed.count; i++)
		any |= query->collapsed.list[i].kind == ROW_TASK;
	return any && query->tree && view_has_tasks(query->view);
}

/* The collector gives every figure to an inspected task, but it has no row for a sum of tasks. */
static void demand_for_sums(const struct query *query, struct demand *demand)
{
	const enum row_kind inspected = query->cursor.inspected.kind;

	if (inspected == ROW_PROGRAM || inspected == ROW_BRANCH) {
		demand->figures |=
			figure_bit(FIGURE_RESIDENT_BYTES) | figure_bit(FIGURE_MIGRATIONS);
		demand->idle = true;
	}
	demand->idle |= has_branches(query);
	if (demand->figures & figure_bit(FIGURE_RESIDENT_BYTES) && demand->idle &&
	    (query->view == VIEW_PROGRAMS || has_branches(query) || query->collection.cgroups))
		demand->figures |= figure_bit(FIGURE_ANONYMOUS_BYTES);
}

void query_apply(const struct query *query, struct analysis *analysis)
{
	struct analysis_scope scope = {
		.view = query->view,
		.filter = query_filter(query, &query->filter),
		.keeps_exited = query->sticky,
		.hides_idle = !query->idle && (query->view == VIEW_PROGRAMS ||
					       sums_idle_processes(query, analysis)),
		.selected = query->cursor.selected,
		.inspected = query->cursor.inspected,
	};

	if (has_branches(query))
		scope.collapsed = query->collapsed;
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
	demand_columns(query, analysis, hardware, demand);
	/* Before the first snapshot, it is unknown whether there are hardware counters. */
	if (!frame)
		demand_columns(query, analysis, true, demand);
	analysis_demand_column(analysis, query->sort, demand);
	if (query->sort->estimate)
		analysis_demand_column(analysis, query->sort->estimate, demand);
	demand->idle |= sums_idle_processes(query, analysis);
	demand_for_sums(query, demand);
	demand->cgroup_samples = query->view == VIEW_CGROUPS
					 ? demand->figures & figures_with(OF_CGROUP)
					 : query->collection.cgroups && !demand->threads;
}
