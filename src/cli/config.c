/* Finds the configuration files, reads those that can be trusted, and loads their definitions. */
#include "stalltop/cli/config.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stalltop/perf/pmu.h"
#include "stalltop/tui/tui.h"

#define SYSTEM_FOLDER "/etc/stalltop"
#define MAIN_FILE "config.ini"
#define MAX_FOLDER_FILES 256

static void (*translate_layer)(struct ini_file *layer);

void config_register_compat(void (*translate)(struct ini_file *layer))
{
	translate_layer = translate;
}

void config_insert_layer(struct config *config, size_t index, const struct ini_file *layer)
{
	struct ini_file *layers =
		xreallocarray(config->layers, config->layer_count + 2, sizeof(*layers));

	memmove(&layers[index + 1], &layers[index],
		(config->layer_count - index) * sizeof(*layers));
	layers[index] = *layer;
	layers[++config->layer_count] = (struct ini_file){ 0 };
	config->layers = layers;
}

int config_add_text(struct config *config, const char *path, const char *text, struct error *err)
{
	struct arena *arena = &config->arena;
	struct ini_file layer;

	if (ini_parse(&layer, arena, arena_strdup(arena, path), arena_strdup(arena, text), err) < 0)
		return err->code;
	if (translate_layer)
		translate_layer(&layer);
	config_insert_layer(config, config->layer_count, &layer);
	return 0;
}

const struct ini_file *config_layers(const struct config *config)
{
	static const struct ini_file none = { 0 };

	return config->layers ? config->layers : &none;
}

/* Finds the mistakes that only this machine's sysfs can show. */
static int check_events(const struct catalog *catalog, struct error *err)
{
	const struct user_event *event;
	struct machine machine;

	for (size_t i = 0; (event = catalog_user_event(catalog, i)); i++) {
		if (i == 0)
			machine_identify(&machine);
		if (pmu_check_event(event, &machine, err) < 0)
			return err->code;
	}
	return 0;
}

int config_load(struct config *config, struct error *err)
{
	if (config->themes)
		return 0;
	config->catalog = catalog_load(embedded_files, config_layers(config), err);
	if (!config->catalog || check_events(config->catalog, err) < 0)
		return err->code;
	config->themes = themes_load(config_layers(config), err);
	return config->themes ? 0 : err->code;
}

void config_release(struct config *config)
{
	themes_free(config->themes);
	catalog_free(config->catalog);
	free(config->layers);
	arena_free(&config->arena);
}

const char *config_home(void)
{
	const char *home = getenv("HOME");

	return home && home[0] == '/' ? home : NULL;
}

/* A relative path would depend on the current directory, where anybody may have left files. */
const char *config_xdg_path(struct arena *arena, const char *variable, const char *usual,
			    const char *name)
{
	const char *base = getenv(variable), *home = config_home();

	if (base && base[0] == '/')
		return arena_printf(arena, "%s/%s", base, name);
	return home ? arena_printf(arena, "%s/%s/%s", home, usual, name) : NULL;
}

static bool is_roots_alone(const struct stat *status)
{
	return status->st_uid == 0 && !(status->st_mode & S_IWOTH) &&
	       (status->st_gid == 0 || !(status->st_mode & S_IWGRP));
}

static int distrust(struct error *err)
{
	return error_set(err, -EPERM, "this is root, and another user owns it or can change it");
}

int config_check_trust(const char *path, struct error *err)
{
	struct stat status;

	if (geteuid() != 0)
		return 0;

	char *part = xstrdup(path);
	bool trusted = stat(path, &status) < 0 || is_roots_alone(&status);

	/* Whoever owns a folder or a link on the way can make it lead to any file of root's. */
	for (char *slash; trusted && (slash = strrchr(part, '/')); *slash = '\0')
		trusted = lstat(part, &status) < 0 || status.st_uid == 0;
	free(part);
	return trusted ? 0 : distrust(err);
}

static int check_opened(FILE *in, struct error *err)
{
	struct stat status;

	if (!in)
		return error_set(err, -errno, "%s", strerror(errno));
	if (fstat(fileno(in), &status) < 0 || !S_ISREG(status.st_mode))
		return error_set(err, -EINVAL, "it is not a regular file");
	/* The path may have led elsewhere when it was checked. */
	return geteuid() == 0 && !is_roots_alone(&status) ? distrust(err) : 0;
}

int config_read_trusted(struct config *config, struct textfile *file, const char *outcome,
			struct error *err)
{
	const bool trusted = config_check_trust(file->name, err) == 0;
	/* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
	const int fd =
		trusted ? open(file->name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;
	FILE *in = fd < 0 ? NULL : fdopen(fd, "r");
	int result = 0;

	if (trusted && check_opened(in, err) == 0)
		result = textfile_read_stream(file, in, CONFIG_MAX_MIB, err);
	else
		notes_add(&config->warnings, &config->arena, "file_skipped", "%s %s: %s",
			  file->name, outcome, err->message);
	if (in)
		fclose(in);
	return result;
}

/* Adds the file's text as a layer unless reading it failed, and frees the text. */
static int add_file(struct config *config, struct textfile *file, int result, struct error *err)
{
	if (result == 0 && file->text)
		result = config_add_text(config, file->name, file->text, err);
	free(file->text);
	return result;
}

int config_read_default(struct config *config, const char *path, struct error *err)
{
	struct textfile file = { .name = path };
	struct stat status;

	if (lstat(path, &status) < 0 && errno == ENOENT)
		return 0;
	return add_file(config, &file, config_read_trusted(config, &file, "is skipped", err), err);
}

static const char *path_in(struct config *config, const char *folder, const char *name)
{
	return arena_printf(&config->arena, "%s/%s", folder, name);
}

/* Editors keep their locks and backups under names that start with a dot. */
static int is_ini(const struct dirent *entry)
{
	return fnmatch("*.ini", entry->d_name, FNM_PERIOD) == 0;
}

static int read_folder(struct config *config, const char *folder, struct error *err)
{
	struct dirent **entries = NULL;
	const int count = scandir(folder, &entries, is_ini, alphasort);
	int result = 0;

	if (count < 0 && errno != ENOENT)
		notes_add(&config->warnings, &config->arena, "file_skipped", "%s is skipped: %s",
			  folder, strerror(errno));
	if (count > MAX_FOLDER_FILES)
		result = error_set(err, -E2BIG, "%s: there are more than %d files", folder,
				   MAX_FOLDER_FILES);
	for (int i = 0; i < count; i++) {
		const char *path = path_in(config, folder, entries[i]->d_name);

		result = result < 0 ? result : config_read_default(config, path, err);
		free(entries[i]);
	}
	free(entries);
	return result;
}

static int read_place(struct config *config, const char *folder, bool with_main, struct error *err)
{
	struct stat status;

	/* After su, HOME may be a folder that cannot even be searched. */
	if (!folder || stat(folder, &status) < 0)
		return 0;
	if (read_folder(config, path_in(config, folder, "cpus"), err) < 0 ||
	    read_folder(config, path_in(config, folder, "themes"), err) < 0)
		return err->code;
	return with_main ? config_read_default(config, path_in(config, folder, MAIN_FILE), err) : 0;
}

int config_read_files(struct config *config, const char *named, struct error *err)
{
	const char *own = config_xdg_path(&config->arena, "XDG_CONFIG_HOME", ".config", "stalltop");
	const bool from_stdin = named && strcmp(named, "-") == 0;
	struct textfile file = { .name = from_stdin ? "standard input" : named };

	if (read_place(config, SYSTEM_FOLDER, true, err) < 0 ||
	    read_place(config, own, !named, err) < 0)
		return err->code;
	if (!named)
		return 0;
	return add_file(config, &file, textfile_read(&file, named, CONFIG_MAX_MIB, err), err);
}
