#include "stalltop/compat/tiptop/layers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rc/tiptoprc.h"
#include "stalltop/cli/config/files.h"
#include "stalltop/perf/pmu.h"

#define FILE_NAME ".tiptoprc"

static char *file_at(const char *place)
{
	struct stat status;

	if (stat(place, &status) == 0 && !S_ISDIR(status.st_mode))
		return xstrdup(place);
	return xasprintf("%s/" FILE_NAME, place);
}

/* The file that the environment leads to, which su and sudo -E take from another user. NULL if
 * there is none to read. The caller frees `*path` either way. */
static FILE *open_implied(struct setup *setup, char **path)
{
	const char *variable = getenv("TIPTOP"), *home = config_home();
	const bool named = variable && *variable;
	struct stat status;
	struct error distrust;

	if (setup->settings.no_config || !(named || (setup->dialect.spoken && home)))
		return NULL;
	*path = file_at(named ? variable : home);
	if (stat(*path, &status) < 0) {
		if (named)
			config_warn(&setup->config, "$TIPTOP: %s: %s", *path, strerror(errno));
		return NULL;
	}

	FILE *in = config_open_trusted(*path, &distrust);

	if (!in)
		config_warn(&setup->config, "%s is not read: %s", *path, distrust.message);
	return in;
}

/* Leaves `*path` NULL if there is no file to read. Only -W insists on one. */
static int read_chosen(struct setup *setup, char **path, struct textfile *file, struct error *err)
{
	if (setup->settings.tiptoprc) {
		file->name = *path = file_at(setup->settings.tiptoprc);
		return textfile_read(file, *path, TIPTOPRC_MAX_MIB, err);
	}

	FILE *in = open_implied(setup, path);

	if (!in) {
		free(*path);
		*path = NULL;
		return 0;
	}
	file->name = *path;

	const int result = textfile_read_stream(file, in, TIPTOPRC_MAX_MIB, err);

	fclose(in);
	return result;
}

static int add_translation(struct config *config, const struct textfile *file, struct error *err)
{
	struct catalog *builtin = catalog_load(err);
	struct translation translation;
	struct machine machine;

	if (!builtin)
		return err->code;
	machine_identify(&machine);

	int result = tiptoprc_translate(file, machine.core_types, builtin, &translation, err);

	if (result == 0)
		result = config_add_text(config, file->name, translation.ini, err);
	for (size_t i = 0; i < translation.message_count; i++)
		config_warn(config, "%s", translation.messages[i]);
	translation_release(&translation);
	catalog_free(builtin);
	return result;
}

static int invert_toggles(struct setup *setup, const char *path, struct error *err)
{
	struct assignments filed = { 0 };
	const int result = sections_read(&setup->config, setup->command, &filed, err);

	for (size_t i = 0; i < setup->typed.count; i++) {
		struct assignment *typed = &setup->typed.items[i];
		const struct assignment *before = assignments_find(&filed, typed->option->name);

		if (before && !before->cancels &&
		    option_is_among(typed->option->name, TIPTOP_TOGGLES) &&
		    (setup->dialect.spoken || strcmp(before->path, path) == 0))
			typed->cancels = true;
	}
	assignments_release(&filed);
	return result;
}

bool tiptop_runs_script(const struct setup *setup)
{
	const struct settings *typed = &setup->settings;

	return setup->dialect.spoken && setup->command == &live_command && !typed->config_path &&
	       !typed->dump_config &&
	       (typed->batch || typed->format != OUTPUT_TEXT || !isatty(STDOUT_FILENO));
}

int tiptop_read_file(struct setup *setup, struct error *err)
{
	char *path = NULL;
	struct textfile file = { 0 };
	int result = setup->command == &live_command ? read_chosen(setup, &path, &file, err) : 0;

	if (path && result == 0)
		result = add_translation(&setup->config, &file, err);
	if (result == 0 && (path || setup->dialect.spoken))
		result = invert_toggles(setup, path ? path : "", err);
	free(file.text);
	free(path);
	return result;
}

void tiptop_add_screens(struct setup *setup)
{
	struct settings *settings = &setup->settings;
	struct config *config = &setup->config;
	struct ini_file screens;
	struct error ignored;

	if (setup->dialect.spoken)
		dialect_choose_format(settings);
	/* The metrics for Prometheus depend on no screen. */
	config->only_own_screens = settings->only_conf && settings->format != OUTPUT_PROMETHEUS;
	config->like_tiptop = setup->dialect.spoken || settings->format == OUTPUT_TIPTOP;
	if (config->like_tiptop &&
	    ini_parse_embedded(&screens, &config->arena, CATALOG_TIPTOP_FILE, &ignored) == 0)
		config_add_layer(config, &screens);
}
