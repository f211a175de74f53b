/* Checks the table's options, and turns them into a query by looking up the names in them. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/text.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/sink.h"
#include "stalltop/cli/table_options.h"
#include "stalltop/model/user_event.h"
#include "stalltop/tui/tui.h"

#define MIN_WIDTH 7
#define MAX_TITLE 20

/* Returns whether the user's own [events] define what was typed after -e. */
static bool is_users_own(const struct config *config, const struct event_column *event)
{
	for (const struct ini_file *layer = config_layers(config); layer->path; layer++)
		for (const struct ini_section *at = layer->sections; at; at = at->next)
			if (!ini_name_in(layer->path, "cpus") && strcmp(at->kind, "events") == 0 &&
			    ini_find(at, event->id))
				return strcmp(event->typed, event->id) == 0;
	return false;
}

/* Defines an event of -e and a column for it, as a layer of the configuration. Loading the catalog
 * then finds any mistake, and says where -e was given. */
static void define_event(struct invocation *call, const struct event_column *event)
{
	struct config *config = &call->config;
	struct arena *arena = &config->arena;
	const struct assignment *given = invocation_find(call, "event");
	struct ini_file layer = { .path = "--event" };
	const char *title = arena_printf(arena, "%.*s", MAX_TITLE, event->typed);
	const size_t width = strlen(title) < MIN_WIDTH ? MIN_WIDTH : strlen(title) + 1;
	const char *name = event->id;

	if (given && given->path)
		layer.path = arena_printf(arena, "%s:%d: event", given->path, given->line);
	if (!is_users_own(config, event)) {
		name = arena_printf(arena, USER_EVENT_UNNAMED "%s", event->id);
		ini_add_entry(ini_add_section(&layer, arena, "events", "", 0), arena, name,
			      event->typed, 0);
	}

	struct ini_section *column = ini_add_section(&layer, arena, "column", event->id, 0);

	ini_add_entry(column, arena, "title", title, 0);
	ini_add_entry(column, arena, "formula", name, 0);
	ini_add_entry(column, arena, "format", "count", 0);
	ini_add_entry(column, arena, "width", arena_printf(arena, "%zu", width), 0);
	ini_add_entry(column, arena, "priority", "9", 0);
	ini_add_entry(column, arena, "help",
		      arena_printf(arena, "The count of %s in the interval.", event->typed), 0);
	/* The entries keep their origin for messages. The layer must not be taken for that file. */
	layer.path = "--event";
	config_insert_layer(config, config->layer_count, &layer);
}

enum screen_rank {
	RANK_ALIASED, /* First, so that no screen in config.ini changes their numbers. */
	RANK_OWN,
	RANK_BUILTIN,
	RANK_COUNT
};

static enum screen_rank rank_of(const struct screen *screen)
{
	if (screen->builtin)
		return RANK_BUILTIN;
	return screen->has_alias ? RANK_ALIASED : RANK_OWN;
}

/* Puts the user's screens first, or leaves out the others, if the options ask for that. */
static int arrange_screens(const struct invocation *call, struct error *err)
{
	const struct table_options *options = call->options;
	/* The metrics for Prometheus depend on no screen. */
	const bool only_own = options->only_own_screens && call->format != OUTPUT_PROMETHEUS;
	const struct screen **listed = NULL, *screen;
	size_t count = 0;

	if (!only_own && !call->compat.own_screens_first)
		return 0;
	for (enum screen_rank rank = 0; rank < (only_own ? RANK_BUILTIN : RANK_COUNT); rank++)
		for (size_t i = 0; (screen = catalog_screen(call->config.catalog, i)); i++)
			if (rank_of(screen) == rank)
				*ARRAY_PUSH(listed, count) = screen;
	if (count == 0)
		return error_set(err, -ENOENT,
				 "only-conf leaves no screen: no configuration file defines one");
	catalog_list_screens(call->config.catalog, listed, count);
	free(listed);
	return 0;
}

/* Matches an alias first, then a leading number, then an ID, and last a part of an alias. */
static const struct screen *find_screen(const struct catalog *catalog, const char *typed,
					struct error *err)
{
	const struct screen *screen;
	size_t count = 0;

	for (; (screen = catalog_screen(catalog, count)); count++)
		if (strcmp(screen->alias, typed) == 0)
			return screen;
	if (isdigit((unsigned char)*typed)) {
		screen = catalog_screen(catalog, strtoul(typed, NULL, 10));
		if (!screen)
			error_set(err, -ENOENT, "there is no screen %s; the last is %zu", typed,
				  count - 1);
		return screen;
	}

	const struct screen *by_id = catalog_find_screen(catalog, typed, err);

	for (size_t i = 0; !by_id && (screen = catalog_screen(catalog, i)); i++)
		if (strstr(screen->alias, typed))
			return screen;
	return by_id;
}

static int add_column(struct query *query, const struct catalog *catalog, const char *id,
		      struct error *err)
{
	const struct column *column = catalog_find_column(catalog, excerpt(id).text, err);

	if (!column)
		return err->code;
	/* A repeated column would be a repeated key in JSON. */
	for (size_t i = 0; i < query->column_count; i++)
		if (query->columns[i] == column)
			return error_set(err, -EINVAL, "'%s' is named twice", column->id);
	if (query->column_count == TABLE_MAX_COLUMNS)
		return error_set(err, -E2BIG, "more than %d columns", TABLE_MAX_COLUMNS);
	query->columns[query->column_count++] = column;
	return 0;
}

static int add_columns(struct query *query, const struct catalog *catalog, const char *list,
		       struct error *err)
{
	char *words = xstrdup(list), *cursor = words;
	int result = 0;

	for (const char *id; result == 0 && (id = text_next_word(&cursor));)
		result = add_column(query, catalog, id, err);
	free(words);
	if (result == 0 && query->column_count == 0)
		return error_set(err, -EINVAL, "the list names no column");
	return result;
}

static int find_names(const struct invocation *call, struct query *query, struct error *err)
{
	const struct table_options *options = call->options;
	const struct catalog *catalog = call->config.catalog;
	const struct screen *screen = query->screen;
	const struct column *column = query->sort;

	if (options->screen && !(screen = find_screen(catalog, excerpt(options->screen).text, err)))
		return invocation_blame(call, "screen", err);
	query->screen = screen;
	if (options->sort &&
	    !(column = catalog_find_column(catalog, excerpt(options->sort).text, err)))
		return invocation_blame(call, "sort", err);
	query->sort = column;
	if (options->columns && add_columns(query, catalog, options->columns, err) < 0)
		return invocation_blame(call, "columns", err);
	for (size_t i = 0; i < options->events.count; i++) {
		if (!(column = catalog_find_column(catalog, options->events.items[i].id, err)))
			return invocation_blame(call, "event", err);
		query_add_extra(query, column);
	}
	return 0;
}

static void sort_by_first_figure(struct query *query)
{
	const struct column_list own = { query->columns, query->column_count };
	const struct column_list *shown = own.count > 0 ? &own : &query->screen->hardware;

	for (size_t i = shown->count; i-- > 0;)
		if (!column_identifies_task(shown->columns[i]))
			query->sort = shown->columns[i];
}

int table_options_query(const struct invocation *call, struct query *query, struct error *err)
{
	const struct table_options *options = call->options;

	query_init(query, call->config.catalog);
	query->view = options->view;
	query->for_scripts = output_ops(call->format)->for_scripts;
	query->reverse = options->reverse;
	query->tree = options->tree;
	query->top = options->top;
	query->filter = options->filter;
	query->filter.launched = call->program != NULL;
	query->filter.exact = call->compat.exact_names && options->filter.name[0];
	query->watch = options->watch;
	query->watch.exact = call->compat.exact_names && options->watch.name[0];
	query->flagged = options->flagged;
	query->idle = options->idle || (call->compat.child_alone && call->program);
	query->commands = options->commands;
	query->sticky = options->sticky;
	query->idle_below_pct = options->cpu_min_pct;
	query->stamps.epoch = options->epoch;
	query->stamps.numbered = options->numbered;
	query->stamps.first_refresh = call->compat.first_refresh;
	query->collection.kernel_mode = counter_options_kernel_mode(&options->counting);
	if (call->compat.user_mode && !options->counting.require_kernel)
		query->collection.kernel_mode = KERNEL_MODE_EXCLUDED;
	if (options->user_column)
		query->user_column = USER_COLUMN_SHOWN;
	if (options->interval_s > 0)
		query->collection.interval_ns =
			(uint64_t)llround(options->interval_s * (double)NS_PER_S);
	if (call->format == OUTPUT_PROMETHEUS &&
	    prometheus_choose_columns(query, call->config.catalog, err) < 0)
		return err->code;
	if (find_names(call, query, err) < 0)
		return err->code;
	if (call->compat.sorts_by_first_figure && !options->sort)
		sort_by_first_figure(query);
	return 0;
}

static int check_prometheus(const struct table_options *options, struct error *err)
{
	const char *refusal = NULL;

	if (options->view == VIEW_THREADS || options->view == VIEW_CPUS)
		return error_set(
			err, -EINVAL,
			"--format prometheus takes the view of processes, programs or cgroups, not of %s",
			view_kind_name(options->view));
	if (options->list_screens || options->list_columns)
		refusal = "cannot print a list";
	else if (options->columns || options->screen)
		refusal = "has fixed metrics: leave out --columns and --screen";
	else if (options->events.count > 0)
		refusal = "has fixed metrics: leave out -e";
	/* A total that grew only while its row was listed would give wrong rates. */
	else if (options->top > 0 || options->flagged)
		refusal = "takes --max-series, not --top or --flagged";
	return refusal ? error_set(err, -EINVAL, "--format prometheus %s", refusal) : 0;
}

static int check_combination(struct invocation *call, struct error *err)
{
	const struct table_options *options = call->options;

	if (options->list_screens && options->list_columns)
		return error_set(err, -EINVAL, "give --list-screens or --list-columns, not both");
	if (call->program && options->filter.pid_count > 0)
		return error_set(err, -EINVAL, "give PIDs with -p or a command after --, not both");
	if (call->format == OUTPUT_PROMETHEUS && check_prometheus(options, err) < 0)
		return invocation_blame_file(call, "format", err);
	if (call->format != OUTPUT_PROMETHEUS && options->max_series > 0)
		return error_set(err, -EINVAL, "--max-series is only for --format prometheus");
	return counter_options_check(call, err);
}

int table_options_prepare(struct invocation *call, struct error *err)
{
	const struct table_options *options = call->options;
	struct query query;

	if (check_combination(call, err) < 0)
		return err->code;
	for (size_t i = 0; i < options->events.count; i++)
		define_event(call, &options->events.items[i]);
	if (config_load(&call->config, err) < 0 || arrange_screens(call, err) < 0 ||
	    table_options_query(call, &query, err) < 0)
		return err->code;
	if (!themes_find(call->config.themes, options->theme, err))
		return invocation_blame(call, "theme", err);
	return 0;
}

bool table_options_read_uid(const struct table_options *options, uid_t *uid)
{
	long long number;

	if (!text_to_integer(options->user, &number) || number < 0 || number >= (uid_t)-1)
		return false;
	*uid = (uid_t)number;
	return true;
}

static struct listing list_columns(const struct catalog *catalog)
{
	static const char *const types[] = {
		[COLUMN_NUMBER] = "number",   [COLUMN_FLAG] = "flag",	[COLUMN_TEXT] = "text",
		[COLUMN_VERDICT] = "verdict", [COLUMN_LIMIT] = "limit",
	};
	struct listing listing = { .name = "columns",
				   .keys = { "id", "title", "type", "help" },
				   .field_count = 4 };
	const struct column *column;

	for (size_t i = 0; (column = catalog_column(catalog, i)); i++)
		*ARRAY_PUSH(listing.items, listing.item_count) = (struct listing_item){
			{ column->id, column->title, types[column->type], column->help }, NULL
		};
	return listing;
}

static struct listing list_screens(const struct catalog *catalog)
{
	struct listing listing = { .name = "screens", .keys = { "id", "help" }, .field_count = 2 };
	const struct screen *screen;

	for (size_t i = 0; (screen = catalog_screen(catalog, i)); i++)
		*ARRAY_PUSH(listing.items, listing.item_count) =
			(struct listing_item){ { screen->id, screen->help }, screen->alias };
	return listing;
}

int table_options_print_list(const struct invocation *call)
{
	const struct table_options *options = call->options;
	const struct catalog *catalog = call->config.catalog;
	const struct listing listing =
		options->list_columns ? list_columns(catalog) : list_screens(catalog);
	struct sink sink;

	output_ops(call->format)->write_listing(sink_begin(&sink), &listing);
	free(listing.items);
	return sink_deliver(&sink, call->output_path);
}
