#include "layout.h"

static void add(struct layout *layout, const struct column *column)
{
	for (size_t i = 0; i < layout->count; i++)
		if (layout->columns[i] == column)
			return;
	if (layout->count < TABLE_MAX_COLUMNS)
		layout->columns[layout->count++] = column;
}

static void add_for_people(struct layout *layout, const struct column_list *list,
			   const struct key_columns *keys, bool threads, bool commands)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct column *column = list->columns[i];

		if (threads && column == keys->pid)
			column = keys->tid;
		if (commands && column == keys->name)
			column = keys->command;
		add(layout, column);
	}
}

/* A script must find its keys whatever the options, so these add where a screen replaces. */
static void add_for_scripts(struct layout *layout, const struct column_list *list,
			    const struct key_columns *keys, bool threads, bool commands)
{
	for (size_t i = 0; i < list->count; i++) {
		add(layout, list->columns[i]);
		if (threads && list->columns[i] == keys->pid)
			add(layout, keys->tid);
		if (commands && list->columns[i] == keys->name)
			add(layout, keys->command);
	}
}

void layout_choose(struct layout *layout, const struct catalog *catalog, const struct query *query,
		   enum view view, bool hardware)
{
	const struct key_columns *keys = catalog_key_columns(catalog);
	const struct column_list *own =
		hardware ? &query->screen->hardware : &query->screen->software;
	const bool threads = view == VIEW_THREADS;

	layout->count = 0;
	if (query->column_count > 0) {
		for (size_t i = 0; i < query->column_count; i++)
			add(layout, query->columns[i]);
	} else if (query->for_scripts) {
		add_for_scripts(layout, catalog_script_columns(catalog), keys, threads,
				query->commands);
		add_for_scripts(layout, own, keys, threads, query->commands);
	} else {
		add_for_people(layout, own, keys, threads, query->commands);
	}
}
