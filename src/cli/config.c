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

#include "stalltop/base/textfile.h"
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
	config->catalog = catalog_load_with(config_layers(config), err);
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
char *config_xdg_path(const char *variable, const char *usual, const char *name)
{
	const char *base = getenv(variable);
	const char *home = config_home();

	if (base && base[0] == '/')
		return xasprintf("%s/%s", base, name);
	return home ? xasprintf("%s/%s/%s", home, usual, name) : NULL;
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

/* Frees the file's text. */
static int add_text(struct config *config, struct textfile *file, int reading, struct error *err)
{
	const int result =
		reading < 0 ? reading : config_add_text(config, file->name, file->text, err);

	free(file->text);
	return result;
}

static int read_named(struct config *config, const char *path, struct error *err)
{
	struct textfile file = { .name = strcmp(path, "-") == 0 ? "standard input" : path };

	return add_text(config, &file, textfile_read(&file, path, CONFIG_MAX_MIB, err), err);
}

static int check_opened(int fd, struct error *err)
{
	struct stat status;

	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
		return error_set(err, -EINVAL, "it is not a regular file");
	/* The path may have led elsewhere when it was checked. */
	return geteuid() == 0 && !is_roots_alone(&status) ? distrust(err) : 0;
}

FILE *config_open_trusted(const char *path, struct error *err)
{
	if (config_check_trust(path, err) < 0)
		return NULL;

	/* A FIFO would wait for a writer. */
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	FILE *in = fd < 0 ? NULL : fdopen(fd, "r");

	if (!in) {
		error_set(err, -errno, "%s", strerror(errno));
		return NULL;
	}
	if (check_opened(fd, err) == 0)
		return in;
	fclose(in);
	return NULL;
}

int config_read_default(struct config *config, const char *path, struct error *err)
{
	struct textfile file = { .name = path };
	struct stat status;
	const bool absent = lstat(path, &status) < 0 && errno == ENOENT;
	FILE *in = absent ? NULL : config_open_trusted(path, err);
	int result = 0;

	if (in) {
		result = textfile_read_stream(&file, in, CONFIG_MAX_MIB, err);
		result = add_text(config, &file, result, err);
		fclose(in);
	} else if (!absent) {
		notes_add(&config->warnings, &config->arena, "file_skipped", "%s is skipped: %s",
			  path, err->message);
	}
	return result;
}

static int read_default(struct config *config, const char *folder, const char *name,
			struct error *err)
{
	return config_read_default(config, arena_printf(&config->arena, "%s/%s", folder, name),
				   err);
}

/* Editors keep their locks and backups under names that start with a dot. */
static int is_ini(const struct dirent *entry)
{
	return fnmatch("*.ini", entry->d_name, FNM_PERIOD) == 0;
}

static int read_folder(struct config *config, const char *parent, const char *name,
		       struct error *err)
{
	char *folder = xasprintf("%s/%s", parent, name);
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
		if (result == 0)
			result = read_default(config, folder, entries[i]->d_name, err);
		free(entries[i]);
	}
	free(entries);
	free(folder);
	return result;
}

static int read_place(struct config *config, const char *folder, bool with_main, struct error *err)
{
	struct stat status;

	/* After su, HOME may be a folder that cannot even be searched. */
	if (!folder || stat(folder, &status) < 0)
		return 0;
	if (read_folder(config, folder, "cpus", err) < 0 ||
	    read_folder(config, folder, "themes", err) < 0)
		return err->code;
	return with_main ? read_default(config, folder, MAIN_FILE, err) : 0;
}

int config_read_files(struct config *config, const char *named, struct error *err)
{
	char *folder = config_xdg_path("XDG_CONFIG_HOME", ".config", "stalltop");
	int result = read_place(config, SYSTEM_FOLDER, true, err);

	if (result == 0)
		result = read_place(config, folder, !named, err);
	if (result == 0 && named)
		result = read_named(config, named, err);
	free(folder);
	return result;
}
