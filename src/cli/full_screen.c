/* Starts the full screen. Restores the settings that the key W saved, and saves them again.
 *
 * A set of settings is an INI section whose keys are options. The file has two: [saved] has the
 * values that differ from the configuration's, and [configured] has what the configuration gave for
 * them at the time. A saved value is dropped once the configuration changes. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "stalltop/base/clock.h"
#include "stalltop/cli/destination.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/session.h"

#define FOLDER_MODE 0700 /* As the XDG Base Directory Specification asks. */
/* The key U can hide the user on a screen that lists it, which no option does. */
#define USER_HIDDEN "hidden"

/* Lives in the arena of the session's `saved`. */
struct full_screen {
	struct table_session *session;
	const struct theme *theme;
	const char *path;			  /* NULL if settings are not saved. */
	struct ini_section saved, was_configured; /* From the file. */
	/* What the configuration alone gives in this run. */
	struct query configured_query;
	const struct ini_section *configured;
};

static const char *answer(bool yes)
{
	return yes ? "yes" : "no";
}

/* The keys are in the order in which they are restored. The view comes before the columns, which
 * may suit no other view. The user column is last, because a later key would undo USER_HIDDEN. */
static const struct ini_section *settings_of(struct arena *arena, const struct query *query,
					     const char *theme)
{
	const char *columns = "";

	for (size_t i = 0; i < query->column_count; i++)
		columns =
			arena_printf(arena, "%s%s%s", columns, i ? " " : "", query->columns[i]->id);

	const char *const values[][2] = {
		{ "view", view_kind_name(query->view) },
		{ "screen", query->screen->id },
		{ "columns", columns },
		{ "sort", query->sort->id },
		{ "reverse", answer(query->reverse) },
		{ "delay",
		  arena_printf(arena, "%.10g", ns_to_seconds(query->collection.interval_ns)) },
		{ "theme", theme },
		{ "tree", answer(query->tree) },
		{ "idle", answer(query->idle) },
		{ "sticky", answer(query->sticky) },
		{ "command-lines", answer(query->commands) },
		{ "cpu-min", arena_printf(arena, "%.10g", query->idle_below_pct) },
		{ "user-column", query->user_column == USER_COLUMN_HIDDEN
					 ? USER_HIDDEN
					 : answer(query->user_column == USER_COLUMN_SHOWN) },
	};
	struct ini_section *settings = arena_alloc(arena, sizeof(*settings));

	for (size_t i = 0; i < ARRAY_LENGTH(values); i++)
		ini_add_entry(settings, arena, values[i][0], values[i][1], 0);
	return settings;
}

static bool value_differs(const struct ini_section *old, const struct ini_section *new,
			  const char *key)
{
	const struct ini_entry *entry = ini_find(old, key);

	return entry && strcasecmp(entry->value, ini_find(new, key)->value) != 0;
}

/* A screen and a list of columns override each other, so they count as one choice. */
static bool differs(const struct ini_section *old, const struct ini_section *new, const char *key)
{
	if (strcmp(key, "screen") != 0 && strcmp(key, "columns") != 0)
		return value_differs(old, new, key);
	return value_differs(old, new, "screen") || value_differs(old, new, "columns");
}

static int read_file(struct full_screen *screen, struct config *store, struct error *err)
{
	struct ini_section saved = { 0 }, configured = { 0 };
	struct stat status;

	/* After su, HOME may be a folder that cannot even be searched. */
	if (lstat(screen->path, &status) < 0)
		return 0;
	if (config_read_default(store, screen->path, err) < 0)
		return err->code;
	for (const struct ini_section *at = config_layers(store)->sections; at; at = at->next) {
		if (strcmp(at->kind, "saved") == 0) {
			saved = *at;
		} else if (strcmp(at->kind, "configured") == 0) {
			configured = *at;
		} else {
			error_set(err, -EINVAL, "expected [saved] or [configured]");
			return ini_blame_section(at, err);
		}
		for (const struct ini_entry *entry = at->entries; entry; entry = entry->next) {
			if (!ini_find(screen->configured, entry->key)) {
				error_set(err, -EINVAL, "unknown key '%s'",
					  excerpt(entry->key).text);
				return ini_blame(entry, err);
			}
		}
	}
	screen->saved = saved;
	screen->was_configured = configured;
	return 0;
}

/* Builds the query and the theme as if `over` were the command line. After a failure, the settings
 * from the faulty one onwards have their defaults. */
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

/* Tries the saved value on top of those in `restored`. If it works, it is added to them. */
static int restore_value(struct table_session *session, const struct option_spec *option,
			 const struct ini_entry *entry, struct assignments *restored,
			 struct error *err)
{
	struct assignment saved = { .option = option, .path = entry->path, .line = entry->line };
	const bool hides = strcmp(option->name, "user-column") == 0 &&
			   strcasecmp(entry->value, USER_HIDDEN) == 0;
	struct assignments over = { 0 };
	const struct theme *theme;
	struct query query;

	if (assignment_read_value(&saved, hides ? "no" : entry->value, err) < 0)
		return ini_blame(entry, err);
	assignments_add_all(&over, restored);
	assignments_add(&over, &saved);
	assignments_add_all(&over, &session->call->typed);

	const int result = resolve(session->call, &over, &query, &theme, err);

	assignments_release(&over);
	if (result < 0)
		return result;
	if (session->playback && query.view != session->query.view &&
	    session_check_view(session, query.view, err) < 0)
		return assignment_blame(&saved, err);
	if (hides && query.user_column != USER_COLUMN_SHOWN)
		query.user_column = USER_COLUMN_HIDDEN;
	assignments_add(restored, &saved);
	session->query = query;
	session->screen->theme = theme;
	return 0;
}

/* A saved sort direction applies only to the saved sort column, and saved columns apply only to
 * the saved kind of rows. */
static bool suits_run(const struct full_screen *screen, const char *key)
{
	const char *kind =
		ini_get(&screen->saved, "view", ini_find(screen->configured, "view")->value);
	const enum view_kind shown = screen->session->query.view;
	enum view_kind view = 0;

	if (strcmp(key, "reverse") == 0)
		return !assignments_find(&screen->session->call->typed, "sort");
	while (view < VIEW_COUNT && strcasecmp(view_kind_name(view), kind) != 0)
		view++;
	return strcmp(key, "columns") != 0 || view == shown ||
	       (view_has_tasks(view) && view_has_tasks(shown));
}

void full_screen_restore(struct table_session *session)
{
	const struct invocation *call = session->call;
	const struct table_options *options = call->options;
	struct arena *arena = &session->saved.arena;
	struct full_screen *screen = session->screen = arena_alloc(arena, sizeof(*screen));
	struct assignments restored = { 0 };
	const struct theme *theme;
	struct error err;

	screen->session = session;
	screen->theme = themes_find(call->config.themes, options->theme, &err);
	if (!call->no_config)
		screen->path = config_xdg_path(arena, "XDG_STATE_HOME", ".local/state",
					       "stalltop/full-screen.ini");
	if (!screen->path)
		return;
	/* This can fail only on a mistake that the command line has overridden. */
	resolve(call, &restored, &screen->configured_query, &theme, &err);
	screen->configured = settings_of(arena, &screen->configured_query, theme_name(theme));
	if (read_file(screen, &session->saved, &err) < 0)
		session_warn(session, "The saved settings are skipped", &err);
	for (const struct ini_entry *at = screen->configured->entries; at; at = at->next) {
		const struct ini_entry *saved = ini_find(&screen->saved, at->key);
		const struct option_spec *option = command_find_option(call->command, at->key);

		if (saved && option && suits_run(screen, at->key) &&
		    !differs(&screen->was_configured, screen->configured, at->key) &&
		    restore_value(session, option, saved, &restored, &err) < 0)
			session_warn(session, "A saved setting is skipped", &err);
	}
	assignments_release(&restored);
}

static bool is_typed_event(const struct full_screen *screen, const struct column *column)
{
	const struct query *query = &screen->session->query;

	for (size_t i = screen->configured_query.extra_count; i < query->extra_count; i++)
		if (query->extras[i] == column)
			return true;
	return false;
}

/* The column of a typed -e does not exist in a later run. */
static struct query without_typed_events(const struct full_screen *screen,
					 const struct query *shown)
{
	struct query query = *shown;

	query.column_count = 0;
	for (size_t i = 0; i < shown->column_count; i++)
		if (!is_typed_event(screen, shown->columns[i]))
			query.columns[query.column_count++] = shown->columns[i];
	if (is_typed_event(screen, query.sort))
		query.sort = screen->configured_query.sort;
	return query;
}

/* A replay has no interval, and its recording may leave no choice of command lines or view. */
static bool user_can_choose(const struct table_session *session, const char *key)
{
	if (session->playback && strcmp(key, "command-lines") == 0)
		return session->playback->header.scope.commands;
	if (session->playback && strcmp(key, "view") == 0)
		return !session->playback->header.scope.threads;
	return command_find_option(session->call->command, key) != NULL;
}

/* Writes the value in `new` of each key that the user has changed. A key that cannot be chosen in
 * this run keeps its value in `old`. */
static void write_values(FILE *out, const struct full_screen *screen,
			 const struct ini_section *shown, const struct ini_section *new,
			 const struct ini_section *old)
{
	for (const struct ini_entry *at = new->entries; at; at = at->next) {
		const char *value = differs(screen->configured, shown, at->key) ? at->value : NULL;

		if (!user_can_choose(screen->session, at->key))
			value = ini_get(old, at->key, NULL);
		if (value)
			fprintf(out, "%s =%s%s\n", at->key, value[0] ? " " : "", value);
	}
}

static int make_folders(struct arena *arena, const char *path, struct error *err)
{
	const char *found = destination_find(arena, path, err); /* Refuses a planted link. */

	if (!found)
		return err->code;
	for (const char *slash = found; (slash = strchr(slash + 1, '/'));) {
		const char *folder = arena_printf(arena, "%.*s", (int)(slash - found), found);

		if (mkdir(folder, FOLDER_MODE) < 0 && errno != EEXIST)
			return error_set(err, -errno, "%s: %s", folder, strerror(errno));
	}
	return 0;
}

static int check_path(const struct full_screen *screen, struct error *err)
{
	const char *why =
		screen->session->call->no_config ? " under --no-config" : ": HOME is not set";
	struct stat status;

	if (!screen->path)
		return error_set(err, -ENOENT, "there is no file to save to%s", why);
	if (config_check_trust(screen->path, err) < 0)
		return error_prefix(err, "%s", screen->path);
	/* Writing to a FIFO would block the screen. */
	if (stat(screen->path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_set(err, -EINVAL, "%s: it is not a regular file", screen->path);
	return 0;
}

static const char *save(void *context, const struct query *query, const char *theme,
			struct error *err)
{
	struct full_screen *screen = context;
	struct arena *arena = &screen->session->saved.arena;
	struct sink sink;

	if (check_path(screen, err) < 0 || make_folders(arena, screen->path, err) < 0)
		return NULL;

	const struct query lasting = without_typed_events(screen, query);
	const struct ini_section *shown = settings_of(arena, &lasting, theme);
	FILE *out = sink_begin(&sink);

	fputs("# The key W of stalltop replaces this file. Delete it to forget what was saved.\n"
	      "[saved]\n",
	      out);
	write_values(out, screen, shown, shown, &screen->saved);
	fputs("\n# A saved value holds for as long as the configuration gives this one.\n"
	      "[configured]\n",
	      out);
	write_values(out, screen, shown, screen->configured, &screen->was_configured);
	return sink_save(&sink, screen->path, err) < 0 ? NULL : screen->path;
}

int full_screen_run(struct table_session *session, struct tui_options options, struct error *err)
{
	const struct table_options *table = session->call->options;

	options.metrics = session->metrics;
	options.playback = session->playback;
	options.analysis = session->analysis;
	options.query = &session->query;
	options.themes = session->call->config.themes;
	options.theme = session->screen->theme;
	options.refreshes = table->refreshes;
	options.save = save;
	options.save_context = session->screen;
	options.warnings = session->call->config.warnings;
	options.notes = session->saved.warnings;
	return tui_run(&options, err);
}
