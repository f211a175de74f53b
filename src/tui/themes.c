/* Gathers the themes of the built-in files and of the user's. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "stalltop/base/inifile.h"
#include "stalltop/base/text.h"
#include "theme.h"

#define THEME_FOLDER "themes/"
#define BASE_THEME "monochrome"
#define MAX_THEMES 64

struct definition {
	struct theme own;      /* What its sections say. */
	struct theme complete; /* With what it inherits, and the adjustments. */
	const char *parent;
	const char *place; /* Where the parent is named: "path:line". */
};

struct themes {
	struct definition *list[MAX_THEMES];
	size_t count;
	struct theme adjustments; /* The palettes that belong to no theme. */
	struct arena arena;
};

struct reader {
	struct themes *themes;
	const char *path;
	bool theme_file;	    /* Then it holds nothing else. */
	struct definition *current; /* NULL until a theme is named. */
};

static struct definition *find(const struct themes *themes, const char *name)
{
	for (size_t i = 0; i < themes->count; i++)
		if (strcasecmp(themes->list[i]->own.name, name) == 0)
			return themes->list[i];
	return NULL;
}

static int refuse_name(const struct themes *themes, const char *name, struct error *err)
{
	struct suggestion nearest = { .typed = name };
	char known[sizeof(err->message) / 2] = "";

	for (size_t i = 0; i < themes->count; i++) {
		const char *candidate = themes->list[i]->own.name;
		const size_t length = strlen(known);

		suggestion_offer(&nearest, candidate);
		snprintf(known + length, sizeof(known) - length, "%s%s", i ? ", " : "", candidate);
	}
	if (nearest.best)
		return error_set(err, -EINVAL,
				 "unknown theme '%.64s'; did you mean '%s'? (choose from %s)", name,
				 nearest.best, known);
	return error_set(err, -EINVAL, "unknown theme '%.64s' (choose from %s)", name, known);
}

/* Names go into saved files and into the shell's completions, so they are plain words. */
static bool is_valid_name(const char *name)
{
	const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
					   "0123456789_-.");

	return length > 0 && length < THEME_NAME_SIZE && name[length] == '\0';
}

/* A name that is taken goes on with that theme. */
static int begin_theme(struct reader *reader, const char *name, struct error *err)
{
	struct themes *themes = reader->themes;

	if (!is_valid_name(name))
		return error_set(
			err, -EINVAL,
			"a theme needs a name of up to %d letters, digits, '_', '-' or '.'",
			THEME_NAME_SIZE - 1);
	reader->current = find(themes, name);
	if (reader->current)
		return 0;
	if (themes->count == MAX_THEMES)
		return error_set(err, -E2BIG, "more than %d themes", MAX_THEMES);
	reader->current = arena_alloc(&themes->arena, sizeof(*reader->current));
	text_copy(reader->current->own.name, THEME_NAME_SIZE, name);
	reader->current->parent = strcmp(name, BASE_THEME) == 0 ? NULL : BASE_THEME;
	reader->current->place = arena_strdup(&themes->arena, reader->path);
	themes->list[themes->count++] = reader->current;
	return 0;
}

static int inherit(const struct reader *reader, const struct inifile_entry *entry,
		   struct error *err)
{
	struct definition *theme = reader->current;

	if (!theme)
		return error_set(err, -EINVAL, "a theme needs a name, as in [theme mine]");
	if (strcasecmp(entry->key, "inherit") != 0)
		return error_set(err, -EINVAL,
				 "unknown key '%.64s'; a theme has only 'inherit', and its styles "
				 "go under [palette mono], [palette 8] or [palette 256]",
				 entry->key);

	char *words = xstrdup(entry->bare);
	char *cursor = words;
	const char *parent = arena_strdup(&reader->themes->arena, text_next_word(&cursor));
	const bool single = parent && !text_next_word(&cursor);

	free(words);
	if (!single)
		return error_set(err, -EINVAL, "'inherit' takes the name of one theme");
	if (strcasecmp(parent, theme->own.name) == 0)
		return 0;

	char *place = xasprintf("%s:%d", reader->path, entry->line);

	/* The styles of an earlier theme of this name would hide the parent's. */
	memset(theme->own.given, 0, sizeof(theme->own.given));
	theme->parent = parent;
	theme->place = arena_strdup(&reader->themes->arena, place);
	free(place);
	return 0;
}

static int take_entry(void *context, const struct inifile_entry *entry, struct error *err)
{
	struct reader *reader = context;

	if (strcmp(entry->kind, "theme") == 0) {
		if (entry->line != entry->section_line)
			return inherit(reader, entry, err);
		if (entry->name[0])
			return begin_theme(reader, entry->name, err);
		if (!reader->theme_file)
			reader->current = NULL;
		return 0;
	}
	if (strcmp(entry->kind, "palette") != 0 && !reader->theme_file)
		return 0;
	if (entry->line == entry->section_line)
		return 0;
	return theme_take_entry(
		reader->current ? &reader->current->own : &reader->themes->adjustments, entry, err);
}

/* The "NAME.ini" of a path that ends with themes/NAME.ini, or else NULL. */
static const char *theme_file_name(const char *path)
{
	const char *name = basename(path);
	const size_t folder = strlen(THEME_FOLDER);
	const size_t before = (size_t)(name - path);

	if (before < folder || strncmp(name - folder, THEME_FOLDER, folder) != 0)
		return NULL;
	return before == folder || path[before - folder - 1] == '/' ? name : NULL;
}

static int read_file(struct themes *themes, const struct embedded_file *file, struct error *err)
{
	const char *file_name = theme_file_name(file->path);
	struct reader reader = { themes, file->path, file_name != NULL, NULL };

	if (file_name) {
		char name[2 * THEME_NAME_SIZE];

		text_copy(name, sizeof(name), file_name);

		char *extension = strrchr(name, '.');

		if (extension)
			*extension = '\0';
		if (begin_theme(&reader, name, err) < 0)
			return error_prefix(err, "%s", file->path);
	}
	return inifile_parse_with_sections(file->path, file->text, take_entry, &reader, err);
}

/* Once every file is read, so that a theme can inherit from a later one. */
static int complete(const struct themes *themes, struct definition *theme, struct error *err)
{
	const struct definition *line[MAX_THEMES] = { theme };
	size_t count = 1;

	for (const struct definition *last = theme; last->parent; last = line[count++]) {
		const struct definition *parent = find(themes, last->parent);

		if (!parent) {
			refuse_name(themes, last->parent, err);
			return error_prefix(err, "%s", last->place);
		}
		if (count == themes->count)
			return error_set(err, -ELOOP, "%s: theme '%s' inherits from itself",
					 last->place, last->own.name);
		line[count] = parent;
	}
	text_copy(theme->complete.name, THEME_NAME_SIZE, theme->own.name);
	while (count > 0)
		theme_overlay(&theme->complete, &line[--count]->own);
	theme_overlay(&theme->complete, &themes->adjustments);
	return 0;
}

struct themes *themes_load(const struct embedded_file *user_files, struct error *err)
{
	struct themes *themes = xcalloc(1, sizeof(*themes));
	int status = 0;

	for (const struct embedded_file *file = embedded_files; status == 0 && file->path; file++)
		if (theme_file_name(file->path))
			status = read_file(themes, file, err);
	for (const struct embedded_file *file = user_files; status == 0 && file && file->path;
	     file++)
		status = read_file(themes, file, err);
	for (size_t i = 0; status == 0 && i < themes->count; i++)
		status = complete(themes, themes->list[i], err);
	if (status == 0)
		return themes;
	themes_free(themes);
	return NULL;
}

void themes_free(struct themes *themes)
{
	if (!themes)
		return;
	arena_free(&themes->arena);
	free(themes);
}

const struct theme *themes_at(const struct themes *themes, size_t index)
{
	return index < themes->count ? &themes->list[index]->complete : NULL;
}

const struct theme *themes_find(const struct themes *themes, const char *name, struct error *err)
{
	const char *no_color = getenv("NO_COLOR");

	if (!name)
		name = no_color && no_color[0] ? BASE_THEME : "default";

	const struct definition *found = find(themes, name);

	if (!found)
		refuse_name(themes, name, err);
	return found ? &found->complete : NULL;
}
