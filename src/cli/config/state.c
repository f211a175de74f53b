#include "stalltop/cli/config/state.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "stalltop/cli/complain.h"
#include "stalltop/cli/config/files.h"
#include "stalltop/cli/destination.h"
#include "stalltop/cli/sink.h"

#define FOLDER_MODE 0700 /* As the XDG Base Directory Specification asks. */
#define SAVED "saved"
#define CONFIGURED "configured"

char *state_path(void)
{
	return config_xdg_path("XDG_STATE_HOME", ".local/state", "stalltop/full-screen.ini");
}

static int read_entry(struct state *state, const char *kind, const struct ini_entry *entry,
		      struct error *err)
{
	const bool saved = strcmp(kind, SAVED) == 0;
	struct saved_view *view = saved ? &state->saved : &state->configured;
	enum aspect aspect = 0;

	if (!saved && strcmp(kind, CONFIGURED) != 0)
		return error_set(err, -EINVAL, "expected a key of [" SAVED "] or [" CONFIGURED "]");
	while (aspect < ASPECT_COUNT && !ini_same_key(aspect_option(aspect), entry->key))
		aspect++;
	if (aspect == ASPECT_COUNT)
		return error_set(err, -EINVAL, "unknown key '%s'", excerpt(entry->key).text);
	view->values[aspect] = entry->value;
	if (saved)
		state->lines[aspect] = entry->line;
	return 0;
}

static int read_entries(struct state *state, const struct ini_file *file, struct error *err)
{
	for (const struct ini_section *section = file->sections; section; section = section->next)
		for (const struct ini_entry *entry = section->entries; entry; entry = entry->next)
			if (read_entry(state, section->kind, entry, err) < 0)
				return ini_blame(entry, err);
	return 0;
}

struct state state_read(const char *path, struct config *store)
{
	struct state state = { 0 };
	struct stat status;
	struct error err;

	/* After su, HOME may be a folder that cannot even be searched. */
	if (lstat(path, &status) < 0)
		return state;
	if (config_read_default(store, path, &err) == 0 &&
	    read_entries(&state, config_layers(store), &err) == 0)
		return state;
	config_warn(store, "The saved settings are skipped: %s", err.message);
	return (struct state){ 0 };
}

static bool aspect_differs(const struct saved_view *one, const struct saved_view *other,
			   enum aspect aspect)
{
	return one->values[aspect] && strcasecmp(one->values[aspect], other->values[aspect]) != 0;
}

/* A screen and a list of columns override each other, so they count as one choice. */
static bool differs(const struct saved_view *one, const struct saved_view *other,
		    enum aspect aspect)
{
	if (aspect != ASPECT_SCREEN && aspect != ASPECT_COLUMNS)
		return aspect_differs(one, other, aspect);
	return aspect_differs(one, other, ASPECT_SCREEN) ||
	       aspect_differs(one, other, ASPECT_COLUMNS);
}

struct state state_of_change(const struct saved_view *configured, const struct saved_view *shown)
{
	struct state state = { 0 };

	for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
		if (differs(configured, shown, aspect)) {
			state.saved.values[aspect] = shown->values[aspect];
			state.configured.values[aspect] = configured->values[aspect];
		}
	}
	return state;
}

bool state_holds(const struct state *state, enum aspect aspect, const struct saved_view *configured)
{
	return state->saved.values[aspect] && !differs(&state->configured, configured, aspect);
}

static void write_saved_view(FILE *out, const struct saved_view *saved)
{
	for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
		const char *value = saved->values[aspect];

		if (value)
			fprintf(out, "%s =%s%s\n", aspect_option(aspect), value[0] ? " " : "",
				value);
	}
}

static void write_state(FILE *out, const void *subject)
{
	const struct state *state = subject;

	fputs("# The key W of stalltop replaces this file. Delete it to forget what was saved.\n"
	      "[" SAVED "]\n",
	      out);
	write_saved_view(out, &state->saved);
	fputs("\n# A saved value holds for as long as the configuration gives this one.\n"
	      "[" CONFIGURED "]\n",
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

int state_write(const char *path, const struct state *state, struct error *err)
{
	struct stat status;

	if (config_check_trust(path, err) < 0)
		return error_prefix(err, "%s", path);
	/* A FIFO would hold up the screen. */
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_set(err, -EINVAL, "%s: it is not a regular file", path);
	return make_folders(path, err) < 0 ? err->code : sink_save(path, write_state, state, err);
}
