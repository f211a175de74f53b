/* Reads and writes the file of saved settings. */
#include "saved_view.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "stalltop/base/clock.h"
#include "stalltop/cli/config/files.h"
#include "stalltop/cli/destination.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/sink.h"

#define FOLDER_MODE 0700 /* As the XDG Base Directory Specification asks. */
#define SAVED_SECTION "saved"
#define CONFIGURED_SECTION "configured"

const char *saved_key_name(enum saved_key key)
{
	static const char *const names[SAVED_KEY_COUNT] = {
		[SAVED_VIEW] = "view",
		[SAVED_SCREEN] = "screen",
		[SAVED_COLUMNS] = "columns",
		[SAVED_SORT] = "sort",
		[SAVED_REVERSE] = "reverse",
		[SAVED_DELAY] = "delay",
		[SAVED_THEME] = "theme",
		[SAVED_TREE] = "tree",
		[SAVED_IDLE] = "idle",
		[SAVED_STICKY] = "sticky",
		[SAVED_COMMAND_LINES] = "command-lines",
		[SAVED_USER_COLUMN] = "user-column",
		[SAVED_CPU_MIN] = "cpu-min",
	};

	return names[key];
}

static const char *answer(bool yes)
{
	return yes ? "yes" : "no";
}

static const char *extend(struct arena *arena, const char *list, const char *word)
{
	return arena_printf(arena, "%s%s%s", list, list[0] ? " " : "", word);
}

struct saved_view saved_view_of_query(struct arena *arena, const struct query *query,
				      const char *theme)
{
	const char *columns = "";

	for (size_t i = 0; i < query->column_count; i++)
		columns = extend(arena, columns, query->columns[i]->id);
	return (struct saved_view){ {
		[SAVED_VIEW] = view_kind_name(query->view),
		[SAVED_SCREEN] = arena_strdup(arena, query->screen->id),
		[SAVED_COLUMNS] = columns,
		[SAVED_SORT] = arena_strdup(arena, query->sort->id),
		[SAVED_REVERSE] = answer(query->reverse),
		[SAVED_DELAY] =
			arena_printf(arena, "%.10g", (double)query->interval_ns / (double)NS_PER_S),
		[SAVED_THEME] = arena_strdup(arena, theme),
		[SAVED_TREE] = answer(query->tree),
		[SAVED_IDLE] = answer(query->idle),
		[SAVED_STICKY] = answer(query->sticky),
		[SAVED_COMMAND_LINES] = answer(query->commands),
		[SAVED_USER_COLUMN] = query->user_column == USER_COLUMN_HIDDEN
					      ? SAVED_USER_HIDDEN
					      : answer(query->user_column == USER_COLUMN_SHOWN),
		[SAVED_CPU_MIN] = arena_printf(arena, "%.10g", query->idle_below_pct),
	} };
}

char *saved_state_path(void)
{
	return config_xdg_path("XDG_STATE_HOME", ".local/state", "stalltop/full-screen.ini");
}

static int read_entry(struct saved_state *state, const char *kind, const struct ini_entry *entry,
		      struct error *err)
{
	const bool saved = strcmp(kind, SAVED_SECTION) == 0;
	struct saved_view *view = saved ? &state->saved : &state->configured;
	enum saved_key key = 0;

	if (!saved && strcmp(kind, CONFIGURED_SECTION) != 0)
		return error_set(err, -EINVAL,
				 "expected a key of [" SAVED_SECTION "] or [" CONFIGURED_SECTION
				 "]");
	while (key < SAVED_KEY_COUNT && !ini_same_key(saved_key_name(key), entry->key))
		key++;
	if (key == SAVED_KEY_COUNT)
		return error_set(err, -EINVAL, "unknown key '%s'", excerpt(entry->key).text);
	view->values[key] = entry->value;
	if (saved)
		state->lines[key] = entry->line;
	return 0;
}

static int read_entries(struct saved_state *state, const struct ini_file *file, struct error *err)
{
	for (const struct ini_section *section = file->sections; section; section = section->next)
		for (const struct ini_entry *entry = section->entries; entry; entry = entry->next)
			if (read_entry(state, section->kind, entry, err) < 0)
				return ini_blame(entry, err);
	return 0;
}

struct saved_state saved_state_read(const char *path, struct config *store)
{
	struct saved_state state = { 0 };
	struct stat status;
	struct error err;

	/* After su, HOME may be a folder that cannot even be searched. */
	if (lstat(path, &status) < 0)
		return state;
	if (config_read_default(store, path, &err) == 0 &&
	    read_entries(&state, config_layers(store), &err) == 0)
		return state;
	notes_add(&store->warnings, &store->arena, "file_skipped",
		  "The saved settings are skipped: %s", err.message);
	return (struct saved_state){ 0 };
}

static bool value_differs(const struct saved_view *one, const struct saved_view *other,
			  enum saved_key key)
{
	return one->values[key] && strcasecmp(one->values[key], other->values[key]) != 0;
}

/* A screen and a list of columns override each other, so they count as one choice. */
static bool differs(const struct saved_view *one, const struct saved_view *other,
		    enum saved_key key)
{
	if (key != SAVED_SCREEN && key != SAVED_COLUMNS)
		return value_differs(one, other, key);
	return value_differs(one, other, SAVED_SCREEN) || value_differs(one, other, SAVED_COLUMNS);
}

struct saved_state saved_state_of_change(const struct saved_view *configured,
					 const struct saved_view *shown)
{
	struct saved_state state = { 0 };

	for (enum saved_key key = 0; key < SAVED_KEY_COUNT; key++) {
		if (differs(configured, shown, key)) {
			state.saved.values[key] = shown->values[key];
			state.configured.values[key] = configured->values[key];
		}
	}
	return state;
}

bool saved_state_holds(const struct saved_state *state, enum saved_key key,
		       const struct saved_view *configured)
{
	return state->saved.values[key] && !differs(&state->configured, configured, key);
}

static void write_saved_view(FILE *out, const struct saved_view *saved)
{
	for (enum saved_key key = 0; key < SAVED_KEY_COUNT; key++) {
		const char *value = saved->values[key];

		if (value)
			fprintf(out, "%s =%s%s\n", saved_key_name(key), value[0] ? " " : "", value);
	}
}

static void write_state(FILE *out, const void *subject)
{
	const struct saved_state *state = subject;

	fputs("# The key W of stalltop replaces this file. Delete it to forget what was saved.\n"
	      "[" SAVED_SECTION "]\n",
	      out);
	write_saved_view(out, &state->saved);
	fputs("\n# A saved value holds for as long as the configuration gives this one.\n"
	      "[" CONFIGURED_SECTION "]\n",
	      out);
	write_saved_view(out, &state->configured);
}

static int make_folders(const char *path, struct error *err)
{
	char *folder = destination_find(path, err); /* It refuses a link that was planted. */
	int result = 0;

	if (!folder)
		return err->code;
	for (char *slash = folder; result == 0 && (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(folder, FOLDER_MODE) < 0 && errno != EEXIST)
			result = error_set(err, -errno, "%s: %s", folder, strerror(errno));
	}
	free(folder);
	return result;
}

int saved_state_write(const char *path, const struct saved_state *state, struct error *err)
{
	struct stat status;

	if (config_check_trust(path, err) < 0)
		return error_prefix(err, "%s", path);
	/* A FIFO would hold up the screen. */
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_set(err, -EINVAL, "%s: it is not a regular file", path);
	return make_folders(path, err) < 0 ? err->code : sink_save(path, write_state, state, err);
}
