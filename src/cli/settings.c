#include "stalltop/cli/settings.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/text.h"
#include "stalltop/cli/assignments.h"
#include "stalltop/cli/complain.h"
#include "stalltop/compat/tiptop/dialect.h"
#include "stalltop/compat/tiptop/screens.h"
#include "stalltop/export/exporter.h"

#define FUNCTIONS_IN_TEXT 20

int settings_blame(const struct settings *settings, const char *name, struct error *err)
{
	const struct assignment *origin = assignments_find(settings->chosen, name);

	return origin ? assignment_blame(origin, err) : err->code;
}

int settings_blame_file(const struct settings *settings, const char *names, struct error *err)
{
	const struct assignment *origin = assignments_find_configured(settings->chosen, names);

	return origin ? assignment_blame(origin, err) : err->code;
}

int settings_blame_counting(const struct settings *settings, struct error *err)
{
	if (err->code == -ENOTSUP && settings->counters != COUNTERS_AUTO)
		settings_blame_file(settings, "counters", err);
	else if (err->code == -EACCES && settings->require_kernel)
		settings_blame_file(settings, "kernel", err);
	else if (settings->engine == ENGINE_BPF)
		settings_blame_file(settings, "engine", err);
	return err->code;
}

static int refuse_both_modes(const struct settings *settings, struct error *err)
{
	const struct assignment *origin = assignments_find(settings->chosen, "user-only");

	error_set(err, -EINVAL, "--kernel (-K) and --user-only contradict each other");
	return origin->path ? assignment_blame(origin, err) : err->code;
}

static int check_prometheus(const struct settings *settings, struct error *err)
{
	if (settings->view != VIEW_PROCESSES && settings->view != VIEW_CGROUPS)
		return error_set(
			err, -EINVAL,
			"--format prometheus takes the view of processes or of cgroups, not of %s",
			view_kind_name(settings->view));
	if (settings->list_screens || settings->list_columns)
		return error_set(err, -EINVAL, "--format prometheus cannot print a list");
	if (settings->columns || settings->screen)
		return error_set(
			err, -EINVAL,
			"--format prometheus has fixed metrics: leave out --columns and --screen");
	if (settings->events.count > 0)
		return error_set(err, -EINVAL,
				 "--format prometheus has fixed metrics: leave out -e");
	/* Totals that grew only while a row was listed would give wrong rates. */
	if (settings->top > 0 || settings->flagged)
		return error_set(err, -EINVAL,
				 "--format prometheus takes --max-series, not --top or --flagged");
	return 0;
}

bool settings_want_batch(const struct settings *settings)
{
	return settings->batch || settings->format != OUTPUT_TEXT || settings->output_path ||
	       !isatty(STDOUT_FILENO);
}

size_t settings_function_limit(const struct settings *settings)
{
	return settings->top > 0 || settings->format == OUTPUT_JSON ? settings->top
								    : FUNCTIONS_IN_TEXT;
}

int settings_check(const struct settings *settings, struct error *err)
{
	if (settings->require_kernel && settings->user_only)
		return refuse_both_modes(settings, err);
	if (settings->list_screens && settings->list_columns)
		return error_set(err, -EINVAL, "give --list-screens or --list-columns, not both");
	if (settings->program && settings->filter.pid_count > 0)
		return error_set(err, -EINVAL, "give PIDs with -p or a command after --, not both");
	if (settings->format == OUTPUT_TIPTOP && !view_has_tasks(settings->view)) {
		error_set(err, -EINVAL, "tiptop's layout has no view of %s",
			  view_kind_name(settings->view));
		return settings_blame_file(settings, "view format", err);
	}
	if (settings->format == OUTPUT_PROMETHEUS && check_prometheus(settings, err) < 0)
		return settings_blame_file(settings, "format", err);
	if (settings->format != OUTPUT_PROMETHEUS && settings->max_series > 0)
		return error_set(err, -EINVAL, "--max-series is only for --format prometheus");
	return 0;
}

static int add_column(struct query *query, const struct catalog *catalog, const char *id,
		      struct error *err)
{
	const struct column *column = catalog_find_column(catalog, excerpt(id).text, err);

	if (!column)
		return err->code;
	/* It would be a repeated key in JSON. */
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
	char *words = xstrdup(list);
	char *cursor = words;
	int result = 0;

	for (const char *id; result == 0 && (id = text_next_word(&cursor));)
		result = add_column(query, catalog, id, err);
	free(words);
	if (result == 0 && query->column_count == 0)
		return error_set(err, -EINVAL, "the list names no column");
	return result;
}

static int find_names(const struct settings *settings, const struct catalog *catalog,
		      struct query *query, struct error *err)
{
	if (settings->screen &&
	    !(query->screen = screens_find(catalog, excerpt(settings->screen).text, err)))
		return settings_blame(settings, "screen", err);
	if (settings->sort &&
	    !(query->sort = catalog_find_column(catalog, excerpt(settings->sort).text, err)))
		return settings_blame(settings, "sort", err);
	if (settings->columns && add_columns(query, catalog, settings->columns, err) < 0)
		return settings_blame(settings, "columns", err);
	for (size_t i = 0; i < settings->events.count; i++) {
		const struct column *column =
			catalog_find_column(catalog, settings->events.items[i].id, err);

		if (!column)
			return settings_blame(settings, "event", err);
		query_add_extra(query, column);
	}
	return 0;
}

int settings_to_query(const struct settings *settings, const struct catalog *catalog,
		      struct query *query, struct error *err)
{
	query_init(query, catalog);
	query->view = settings->view;
	query->for_scripts = output_ops(settings->format)->for_scripts;
	query->reverse = settings->reverse;
	query->tree = settings->tree;
	query->top = settings->top;
	query->filter = settings->filter;
	query->filter.launched = settings->program != NULL;
	query->flagged = settings->flagged;
	query->idle = settings->idle;
	query->commands = settings->commands;
	query->sticky = settings->sticky;
	query->idle_below_pct = settings->cpu_min_pct;
	query->watch = settings->watch;
	query->epoch = settings->epoch;
	query->numbered = settings->timestamp;
	if (settings->user_column)
		query->user_column = USER_COLUMN_SHOWN;
	if (settings->interval_s > 0)
		query->interval_ns = (uint64_t)llround(settings->interval_s * (double)NS_PER_S);
	if (settings->require_kernel)
		query->kernel_mode = KERNEL_MODE_REQUIRED;
	if (settings->user_only)
		query->kernel_mode = KERNEL_MODE_EXCLUDED;
	if (settings->format == OUTPUT_PROMETHEUS &&
	    exporter_choose_columns(query, catalog, err) < 0)
		return err->code;
	if (find_names(settings, catalog, query, err) < 0)
		return err->code;
	if (settings->config->like_tiptop)
		dialect_adapt_query(settings, query);
	return 0;
}

struct model *settings_to_model(const struct settings *settings, struct catalog *catalog,
				const struct machine *machine, struct error *err)
{
	const double threshold = settings->ipc_threshold;

	if (threshold > 0 && catalog_set_term(catalog, "ipc_threshold", threshold, err) < 0)
		return NULL;
	return model_new(catalog, machine, err);
}
