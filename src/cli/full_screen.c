/* Restores the settings that the key W saved, and saves them when it is pressed again. */
#include "stalltop/cli/full_screen.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "saved_view.h"
#include "stalltop/cli/command.h"

struct full_screen {
	const struct invocation *call;
	const struct playback *playback;
	struct query *query;
	const struct theme *theme;
	char *path; /* Of the saved settings. NULL if there is to be no such file. */
	struct saved_state state;
	struct saved_view configured; /* What the configuration alone gives. */
	size_t configured_events;     /* The query's extra columns after so many were typed. */
	struct config store;	      /* Holds the saved texts. Its warnings are shown at once. */
};

/* What the configuration gives if `over` stands for the command line. After a failure, the query
 * and the theme have their defaults from the mistake on. */
static int resolve(const struct invocation *call, const struct assignments *over,
		   struct query *query, const struct theme **theme, struct error *err)
{
	struct invocation trial = *call;
	const struct theme *chosen = NULL;

	trial.typed = *over;
	trial.chosen = (struct assignments){ 0 };
	trial.options = NULL;
	query_init(query, call->config.catalog);
	if (invocation_resolve(&trial, err) == 0 && table_options_query(&trial, query, err) == 0) {
		const struct table_options *options = trial.options;

		if (!(chosen = themes_find(call->config.themes, options->theme, err)))
			invocation_blame(&trial, "theme", err);
	}
	*theme = chosen ? chosen : themes_find(call->config.themes, NULL, err);
	assignments_release(&trial.chosen);
	free(trial.options);
	return chosen ? 0 : err->code;
}

static const struct option_spec *option_of(const struct full_screen *screen, enum saved_key key)
{
	return command_find_option(screen->call->command, saved_key_name(key));
}

/* Tries the saved value on top of those in `restored`. If it works, it is added to them. */
static int restore_value(struct full_screen *screen, enum saved_key key,
			 struct assignments *restored, struct error *err)
{
	struct assignment saved = { .option = option_of(screen, key),
				    .path = screen->path,
				    .line = screen->state.lines[key] };
	const char *value = screen->state.saved.values[key];
	const bool hides = key == SAVED_USER_COLUMN && strcasecmp(value, SAVED_USER_HIDDEN) == 0;
	struct assignments over = { 0 };
	const struct theme *theme;
	struct query query;

	if (assignment_read_value(&saved, hides ? "no" : value, err) < 0)
		return error_prefix(err, "%s:%d", saved.path, saved.line);
	assignments_add_all(&over, restored);
	assignments_add(&over, &saved);
	assignments_add_all(&over, &screen->call->typed);

	const int result = resolve(screen->call, &over, &query, &theme, err);

	assignments_release(&over);
	if (result < 0)
		return result;
	if (screen->playback && query.view != screen->query->view &&
	    table_options_check_view(screen->playback, query.view, err) < 0)
		return assignment_blame(&saved, err);
	if (hides && query.user_column != USER_COLUMN_SHOWN)
		query.user_column = USER_COLUMN_HIDDEN;
	assignments_add(restored, &saved);
	*screen->query = query;
	screen->theme = theme;
	return 0;
}

/* The direction belongs to the saved sort column, and the columns to the saved kind of rows. */
static bool suits_run(const struct full_screen *screen, enum saved_key key)
{
	const char *saved_kind = screen->state.saved.values[SAVED_VIEW];
	enum view_kind view = 0;

	if (key == SAVED_REVERSE)
		return !assignments_find(&screen->call->typed, "sort");
	if (key != SAVED_COLUMNS)
		return option_of(screen, key) != NULL;
	if (!saved_kind)
		saved_kind = screen->configured.values[SAVED_VIEW];
	while (view < VIEW_COUNT && strcasecmp(view_kind_name(view), saved_kind) != 0)
		view++;
	return view == screen->query->view ||
	       (view_has_tasks(view) && view_has_tasks(screen->query->view));
}

static void restore(struct full_screen *screen)
{
	struct config *store = &screen->store;
	struct assignments restored = { 0 };
	const struct theme *theme;
	struct query query;
	struct error err;

	/* This fails only on a mistake that the command line has overridden. */
	resolve(screen->call, &restored, &query, &theme, &err);
	screen->configured = saved_view_of_query(&store->arena, &query, theme_name(theme));
	screen->configured_events = query.extra_count;
	screen->state = saved_state_read(screen->path, store);
	for (enum saved_key key = 0; key < SAVED_KEY_COUNT; key++)
		if (saved_state_holds(&screen->state, key, &screen->configured) &&
		    suits_run(screen, key) && restore_value(screen, key, &restored, &err) < 0)
			notes_add(&store->warnings, &store->arena, "setting_skipped",
				  "A saved setting is skipped: %s", err.message);
	assignments_release(&restored);
}

struct full_screen *full_screen_new(const struct invocation *call, const struct playback *playback,
				    struct query *query)
{
	struct full_screen *screen = xcalloc(1, sizeof(*screen));
	const struct table_options *options = call->options;
	struct error impossible; /* table_options_prepare() has found the theme. */

	screen->call = call;
	screen->playback = playback;
	screen->query = query;
	screen->theme = themes_find(call->config.themes, options->theme, &impossible);
	if (!call->no_config && (screen->path = saved_state_path()))
		restore(screen);
	return screen;
}

void full_screen_free(struct full_screen *screen)
{
	if (!screen)
		return;
	free(screen->path);
	config_release(&screen->store);
	free(screen);
}

void full_screen_note(struct full_screen *screen, const char *id, const char *text)
{
	notes_add(&screen->store.warnings, &screen->store.arena, id, "%s", text);
}

static bool is_typed_event(const struct full_screen *screen, const struct column *column)
{
	for (size_t i = screen->configured_events; i < screen->query->extra_count; i++)
		if (screen->query->extras[i] == column)
			return true;
	return false;
}

/* The column of a typed -e does not exist in a later run, so it is left out. */
static struct saved_view view_to_save(struct full_screen *screen, const struct query *shown,
				      const char *theme)
{
	struct query query = *shown;

	query.column_count = 0;
	for (size_t i = 0; i < shown->column_count; i++)
		if (!is_typed_event(screen, shown->columns[i]))
			query.columns[query.column_count++] = shown->columns[i];

	struct saved_view saved = saved_view_of_query(&screen->store.arena, &query, theme);

	if (is_typed_event(screen, query.sort))
		saved.values[SAVED_SORT] = screen->configured.values[SAVED_SORT];
	return saved;
}

/* A replay has no interval, and its recording may leave no choice of command lines or view. */
static bool user_can_choose(const struct full_screen *screen, enum saved_key key)
{
	if (screen->playback && key == SAVED_COMMAND_LINES)
		return playback_scope(screen->playback)->commands;
	if (screen->playback && key == SAVED_VIEW)
		return !playback_scope(screen->playback)->threads;
	return option_of(screen, key) != NULL;
}

static const char *save(void *context, const struct query *query, const char *theme,
			struct error *err)
{
	struct full_screen *screen = context;

	if (!screen->path) {
		error_set(err, -ENOENT, "there is no file to save to%s",
			  screen->call->no_config ? " under --no-config" : ": HOME is not set");
		return NULL;
	}

	const struct saved_view shown = view_to_save(screen, query, theme);
	struct saved_state state = saved_state_of_change(&screen->configured, &shown);

	for (enum saved_key key = 0; key < SAVED_KEY_COUNT; key++) {
		if (!user_can_choose(screen, key)) {
			state.saved.values[key] = screen->state.saved.values[key];
			state.configured.values[key] = screen->state.configured.values[key];
		}
	}
	return saved_state_write(screen->path, &state, err) < 0 ? NULL : screen->path;
}

int full_screen_run(struct full_screen *screen, struct tui_options options, struct error *err)
{
	const struct table_options *table = screen->call->options;

	options.query = screen->query;
	options.themes = screen->call->config.themes;
	options.theme = screen->theme;
	options.refreshes = table->refreshes;
	options.save = save;
	options.save_context = screen;
	options.warnings = screen->call->config.warnings;
	options.notes = screen->store.warnings;
	return tui_run(&options, err);
}
