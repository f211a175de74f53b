/* Chooses the columns of a table from the screen, the view and the options. */
#include "layout.h"

struct column_choice {
	struct layout *layout;
	const struct model *model;
	const struct key_columns *keys;
	enum view_kind view;
	bool commands;
};

static void add(struct layout *layout, const struct column *column)
{
	for (size_t i = 0; i < layout->count; i++)
		if (layout->columns[i] == column)
			return;
	if (layout->count < TABLE_MAX_COLUMNS)
		layout->columns[layout->count++] = column;
}

/* Whether the view's rows can have a value in it. */
static bool suits(const struct column_choice *choice, const struct column *column)
{
	struct needs needs = { 0 };

	if (column->field != FIELD_NONE)
		return view_has_tasks(choice->view) || column->field == FIELD_VERDICT;
	model_column_needs(choice->model, column, &needs);
	return choice->view == VIEW_CGROUPS ||
	       !(needs.figures & ~figures_with(choice->view == VIEW_CPUS ? OF_CPU : OF_TASK));
}

static bool lists(const struct column_list *list, const struct column *column)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->columns[i] == column)
			return true;
	return false;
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

/* A script must find its keys whatever the options, so these add where a screen replaces. */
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

/* Columns that were chosen for cgroups or CPUs do not tell one task from another. */
static void add_adapted(const struct column_choice *choice, const struct query *query)
{
	const struct key_columns *keys = choice->keys;
	const struct column *columns[TABLE_MAX_COLUMNS];
	const struct column_list list = { columns, query->column_count };

	for (size_t i = 0; i < list.count; i++)
		columns[i] = query->columns[i];

	const bool nameless = view_has_tasks(choice->view) && !lists(&list, keys->name) &&
			      !lists(&list, keys->command) && !lists(&list, keys->pid);

	add_view_columns(choice, false);
	if (nameless)
		add(choice->layout, choice->view == VIEW_THREADS ? keys->tid : keys->pid);
	add_for_people(choice, &list);
	if (nameless)
		add(choice->layout, choice->commands ? keys->command : keys->name);
}

static const struct column *user_column_of(const struct catalog *catalog)
{
	const struct column *column;

	for (size_t i = 0; (column = catalog_column(catalog, i)); i++)
		if (column->field == FIELD_USER)
			break;
	return column;
}

/* Unless it is there already, it goes after the task's ID, or else first. */
static void show_user(const struct column_choice *choice)
{
	const struct column *user = user_column_of(model_catalog(choice->model));
	struct layout *layout = choice->layout;
	size_t place = layout->count;

	if (!user || !suits(choice, user))
		return;
	add(layout, user);
	if (place == layout->count)
		return;
	for (; place > 0 && layout->columns[place - 1] != choice->keys->pid &&
	       layout->columns[place - 1] != choice->keys->tid;
	     place--)
		layout->columns[place] = layout->columns[place - 1];
	layout->columns[place] = user;
}

static void hide_user(struct layout *layout)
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

	for (size_t i = 0; i < *count; i++)
		if (columns[i] == column)
			return;
	if (*count == TABLE_MAX_COLUMNS)
		return;
	while (place < *count && !names_rows(columns[place]) &&
	       !(place + 1 == *count && columns[place]->field == FIELD_CGROUP))
		place++;
	for (size_t i = (*count)++; i > place; i--)
		columns[i] = columns[i - 1];
	columns[place] = column;
}

/* Scripts get them last, so that the other columns of CSV keep their places. */
static void add_cgroup_gauges(const struct column_choice *choice, const struct query *query)
{
	const struct key_columns *keys = choice->keys;
	const struct column *gauges[] = { keys->cgroup_memory_bytes, keys->quota_pct,
					  keys->throttled_pct };
	struct layout *layout = choice->layout;

	for (size_t i = 0; i < ARRAY_LENGTH(gauges); i++) {
		if (query->for_scripts)
			add(layout, gauges[i]);
		else if (query->screen == catalog_screen(model_catalog(choice->model), 0))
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

void layout_choose(struct layout *layout, const struct model *model, const struct query *query,
		   enum view_kind view, bool hardware)
{
	const struct catalog *catalog = model_catalog(model);
	const struct column_list *own =
		hardware ? &query->screen->hardware : &query->screen->software;
	const struct column_choice choice = { layout, model, catalog_key_columns(catalog), view,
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
	if (query->user_column == USER_COLUMN_SHOWN)
		show_user(&choice);
	else if (query->user_column == USER_COLUMN_HIDDEN && !query->for_scripts)
		hide_user(layout);
}

const struct column *layout_label(const struct layout *layout, enum view_kind view)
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
