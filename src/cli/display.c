#include "stalltop/cli/display.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "stalltop/cli/complain.h"
#include "stalltop/cli/config/sections.h"

int display_open(struct display *display, const struct settings *settings, struct error *err)
{
	*display = (struct display){ .settings = settings };
	if (!(display->catalog = config_catalog(settings->config, err)))
		return EXIT_FAILURE;
	if (settings_to_query(settings, display->catalog, &display->query, err) < 0)
		return EXIT_USAGE;
	if (!(display->themes = themes_load(config_layers(settings->config), err)))
		return EXIT_FAILURE;
	display->theme = themes_find(display->themes, settings->theme, err);
	return display->theme ? EXIT_SUCCESS : EXIT_USAGE;
}

void display_close(struct display *display)
{
	free(display->state_path);
	config_release(&display->store);
	themes_free(display->themes);
	catalog_free(display->catalog);
}

/* The outcome of the configuration with `over` laid on it. */
struct outcome {
	struct query query;
	const struct theme *theme;
};

/* On failure the outcome is still whole, with defaults from the mistake on. */
static int resolve(const struct display *display, const struct assignments *over,
		   struct outcome *outcome, struct error *err)
{
	struct settings settings = *display->settings;
	struct config config = *settings.config;
	struct assignments chosen = { 0 };
	const struct theme *theme = NULL;

	/* The copy borrows the layers, and owns only what is read from them here. */
	config.arena = (struct arena){ 0 };
	query_init(&outcome->query, display->catalog);
	if (sections_resolve(&config, display->command, over, &chosen, &settings, err) == 0 &&
	    settings_to_query(&settings, display->catalog, &outcome->query, err) == 0 &&
	    !(theme = themes_find(display->themes, settings.theme, err)))
		settings_blame(&settings, "theme", err);
	outcome->theme = theme ? theme : themes_find(display->themes, NULL, err);
	assignments_release(&chosen);
	arena_free(&config.arena);
	return theme ? 0 : err->code;
}

static int check_recorded(const struct playback *playback, enum view_kind view, struct error *err)
{
	const bool threads = playback_scope(playback)->threads;

	if (view == VIEW_CPUS)
		return error_set(err, -ENODATA, "a recording has no view of CPUs");
	if (view == VIEW_THREADS && !threads)
		return error_set(err, -ENODATA,
				 "the recording has no threads: that takes record -H");
	if (view == VIEW_CGROUPS && threads)
		return error_set(err, -ENODATA,
				 "the recording was made with -H, so it has no view of cgroups");
	return 0;
}

/* Adds the saved aspect to `restored`, and takes the outcome, unless that fails. */
static int restore_aspect(struct display *display, enum aspect aspect, struct assignments *restored,
			  struct error *err)
{
	const struct playback *playback = display->playback;
	const struct assignments *chosen = display->settings->chosen;
	struct assignment saved = {
		.option = option_find(aspect_option(aspect), display->command->option_groups),
		.path = display->state_path,
		.line = display->state.lines[aspect],
	};
	const char *value = display->state.saved.values[aspect];
	const bool hides =
		aspect == ASPECT_USER_COLUMN && strcasecmp(value, SAVED_VIEW_USER_HIDDEN) == 0;
	struct assignments over = { 0 };
	struct outcome outcome;

	if (assignment_read_value(&saved, hides ? "no" : value, err) < 0)
		return error_prefix(err, "%s:%d", saved.path, saved.line);
	assignments_add_all(&over, restored);
	assignments_add(&over, &saved);
	for (size_t i = 0; i < chosen->count; i++)
		if (!chosen->items[i].path)
			assignments_add(&over, &chosen->items[i]);

	const int result = resolve(display, &over, &outcome, err);

	assignments_release(&over);
	if (result < 0)
		return result;
	if (playback && outcome.query.view != display->query.view &&
	    check_recorded(playback, outcome.query.view, err) < 0)
		return assignment_blame(&saved, err);
	if (hides && outcome.query.user_column != USER_COLUMN_SHOWN)
		outcome.query.user_column = USER_COLUMN_HIDDEN;
	assignments_add(restored, &saved);
	display->query = outcome.query;
	display->theme = outcome.theme;
	return 0;
}

static bool takes(const struct command *command, enum aspect aspect)
{
	return option_find(aspect_option(aspect), command->option_groups) != NULL;
}

/* The direction belongs to the saved sort column, and the columns to the saved kind of rows. */
static bool suits_run(const struct display *display, enum aspect aspect)
{
	const struct assignment *sort = assignments_find(display->settings->chosen, "sort");
	const char *saved_view = display->state.saved.values[ASPECT_VIEW];
	enum view_kind view = 0;

	if (aspect == ASPECT_REVERSE)
		return !sort || sort->path;
	if (aspect != ASPECT_COLUMNS)
		return takes(display->command, aspect);
	if (!saved_view)
		saved_view = display->configured.values[ASPECT_VIEW];
	while (view < VIEW_COUNT && strcasecmp(view_kind_name(view), saved_view) != 0)
		view++;
	return view == display->query.view ||
	       (view_has_tasks(view) && view_has_tasks(display->query.view));
}

void display_restore(struct display *display, const struct playback *playback)
{
	struct assignments restored = { 0 };
	struct outcome configured;
	struct error err;

	display->playback = playback;
	display->command = playback ? &replay_command : &live_command;
	if (display->settings->no_config || !(display->state_path = state_path()))
		return;
	/* It fails only on a mistake that the command line has overridden. */
	resolve(display, &restored, &configured, &err);
	display->configured = saved_view_of_query(&display->store.arena, &configured.query,
						  theme_name(configured.theme));
	display->configured_events = configured.query.extra_count;
	display->state = state_read(display->state_path, &display->store);
	for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
		if (state_holds(&display->state, aspect, &display->configured) &&
		    suits_run(display, aspect) &&
		    restore_aspect(display, aspect, &restored, &err) < 0)
			config_warn(&display->store, "A saved setting is skipped: %s", err.message);
	assignments_release(&restored);
}

int display_check_view(struct display *display, const struct playback *playback, struct error *err)
{
	const struct assignment *origin =
		assignments_find_configured(display->settings->chosen, "view threads");

	if (check_recorded(playback, display->query.view, err) == 0)
		return 0;
	if (!origin)
		return err->code;
	assignment_blame(origin, err);
	if (display->command)
		config_warn(&display->store, "A setting is skipped: %s", err->message);
	else
		remark("A setting is skipped: %s", err->message);
	display->query.view = VIEW_PROCESSES;
	return 0;
}

static bool is_typed_event(const struct display *display, const struct column *column)
{
	for (size_t i = display->configured_events; i < display->query.extra_count; i++)
		if (display->query.extras[i] == column)
			return true;
	return false;
}

/* The column of a typed -e does not exist in a later run. */
static struct saved_view lasting_saved_view(struct display *display, const struct query *shown,
					    const char *theme)
{
	struct query query = *shown;

	query.column_count = 0;
	for (size_t i = 0; i < shown->column_count; i++)
		if (!is_typed_event(display, shown->columns[i]))
			query.columns[query.column_count++] = shown->columns[i];

	struct saved_view saved = saved_view_of_query(&display->store.arena, &query, theme);

	if (is_typed_event(display, query.sort))
		saved.values[ASPECT_SORT] = display->configured.values[ASPECT_SORT];
	return saved;
}

/* A replay has no interval, and its recording may leave no choice of command lines or view. */
static bool user_can_choose(const struct display *display, enum aspect aspect)
{
	if (display->playback && aspect == ASPECT_COMMAND_LINES)
		return playback_scope(display->playback)->commands;
	if (display->playback && aspect == ASPECT_VIEW)
		return !playback_scope(display->playback)->threads;
	return takes(display->command, aspect);
}

static const char *save(void *context, const struct query *query, const char *theme,
			struct error *err)
{
	struct display *display = context;

	if (!display->state_path) {
		error_set(err, -ENOENT, "there is no file to save to%s",
			  display->settings->no_config ? " under --no-config"
						       : ": HOME is not set");
		return NULL;
	}

	const struct saved_view saved = lasting_saved_view(display, query, theme);
	struct state state = state_of_change(&display->configured, &saved);

	for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
		if (!user_can_choose(display, aspect)) {
			state.saved.values[aspect] = display->state.saved.values[aspect];
			state.configured.values[aspect] = display->state.configured.values[aspect];
		}
	}
	return state_write(display->state_path, &state, err) < 0 ? NULL : display->state_path;
}

int display_run(struct display *display, struct tui_options options, struct error *err)
{
	options.query = &display->query;
	options.themes = display->themes;
	options.theme = display->theme;
	options.refreshes = display->settings->refreshes;
	options.save = save;
	options.save_context = display;
	options.warnings = config_warnings(display->settings->config);
	options.notes = config_warnings(&display->store);
	return tui_run(&options, err);
}
