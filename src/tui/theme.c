/* Loads the built-in themes and those of the user, and resolves their inheritance. */
#include "theme.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/embedded.h"
#include "stalltop/base/text.h"

#define BASE_THEME "monochrome"
#define MAX_THEMES 64
#define THEME_NAME_SIZE 40

/* The styles that [palette] sections give. */
struct palettes {
	struct style styles[DEPTH_COUNT][ROLE_COUNT];
	bool given[DEPTH_COUNT][ROLE_COUNT];
};

struct theme {
	const char *name;
	struct palettes own;
	const struct themes *themes;
	const char *parent_name; /* NULL for the base theme. */
	const char *place;	 /* Where the parent is named: "path:line". */
	const struct theme *parent;
};

struct themes {
	struct theme *list[MAX_THEMES];
	size_t count;
	struct palettes adjustments; /* These override every theme. */
	struct arena arena;
};

struct theme_reader {
	struct themes *themes;
	const char *path;
	bool theme_file;       /* The file is one theme, and holds nothing else. */
	struct theme *current; /* NULL until a theme is named. */
};

static const struct style plain = { STYLE_DEFAULT_COLOR, STYLE_DEFAULT_COLOR, 0 };

static const char *const role_names[ROLE_COUNT] = {
	[ROLE_TEXT] = "text",
	[ROLE_STRONG] = "strong",
	[ROLE_MUTED] = "muted",
	[ROLE_FADED] = "faded",
	[ROLE_ACCENT] = "accent",
	[ROLE_GOOD] = "good",
	[ROLE_WARNING] = "warning",
	[ROLE_ALARM] = "alarm",
	[ROLE_NOTE] = "note",
	[ROLE_BAR] = "bar",
	[ROLE_BAR_STALLED] = "bar_stalled",
	[ROLE_HEADING] = "heading",
	[ROLE_SORTED] = "sorted",
	[ROLE_SELECTED] = "selected",
	[ROLE_WATCHED] = "watched",
	[ROLE_TAB] = "tab",
	[ROLE_KEY] = "key",
	[ROLE_KEY_LABEL] = "key_label",
};

static const char *const depth_names[DEPTH_COUNT] = { "mono", "8", "256" };
static const int depth_colors[DEPTH_COUNT] = { 0, 8, 256 };

/* In the order of the bits of enum emphasis, and of the ANSI colours. */
static const char *const emphasis_names[] = { "bold", "dim", "underline", "reverse" };
static const char *const color_names[] = { "black", "red",     "green", "yellow",
					   "blue",  "magenta", "cyan",	"white" };

static int index_of(const char *word, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcasecmp(word, names[i]) == 0)
			return (int)i;
	return -1;
}

static void offer_all(struct suggestion *nearest, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		suggestion_offer(nearest, names[i]);
}

static int refuse(const struct suggestion *nearest, const char *problem, struct error *err)
{
	if (!nearest->best)
		return error_set(err, -EINVAL, "'%.64s' %s", nearest->typed, problem);
	return error_set(err, -EINVAL, "'%.64s' %s; did you mean '%s'?", nearest->typed, problem,
			 nearest->best);
}

static int parse_color(short *color, const char *word, enum color_depth depth, struct error *err)
{
	long long number = index_of(word, color_names, ARRAY_LENGTH(color_names));

	if (number < 0 && !text_to_integer(word, &number)) {
		struct suggestion nearest = { .typed = word };

		offer_all(&nearest, color_names, ARRAY_LENGTH(color_names));
		offer_all(&nearest, emphasis_names, ARRAY_LENGTH(emphasis_names));
		return refuse(&nearest, "is neither a colour nor an attribute", err);
	}
	if (number < 0 || number >= depth_colors[depth])
		return error_set(err, -EINVAL, "palette %s has no colour '%s'", depth_names[depth],
				 word);
	*color = (short)number;
	return 0;
}

/* Parses a style such as "bold red on 236". */
static int parse_style(struct style *style, char *words, enum color_depth depth, struct error *err)
{
	*style = plain;
	for (const char *word; (word = text_next_word(&words));) {
		const int emphasis = index_of(word, emphasis_names, ARRAY_LENGTH(emphasis_names));
		int status = 0;

		if (emphasis >= 0) {
			style->emphasis |= 1U << emphasis;
		} else if (strcasecmp(word, "on") == 0) {
			word = text_next_word(&words);
			status = word ? parse_color(&style->background, word, depth, err)
				      : error_set(err, -EINVAL, "'on' needs a colour after it");
		} else if (strcasecmp(word, "plain") != 0) {
			status = parse_color(&style->foreground, word, depth, err);
		}
		if (status < 0)
			return status;
	}
	return 0;
}

/* Returns the words of a style without comment or quotes. A comment needs a blank after its '#', so
 * that "#ff0000" is refused as a colour rather than ignored. The caller frees the result. */
static char *style_words(const struct ini_entry *entry)
{
	char *words = xasprintf("%s ", entry->prose);
	char *comment = strstr(words, "# ");

	if (comment)
		*comment = '\0';
	for (char *quote = words; (quote = strpbrk(quote, "\"'"));)
		*quote = ' ';
	return words;
}

/* Reads one line of a [palette] section, and refuses any other section. */
static int read_style(struct palettes *palettes, const struct ini_section *section,
		      const struct ini_entry *entry, struct error *err)
{
	const int depth = index_of(section->name, depth_names, DEPTH_COUNT);
	const int role = index_of(entry->key, role_names, ROLE_COUNT);

	if (strcmp(section->kind, "palette") != 0 || depth < 0)
		return error_set(err, -EINVAL,
				 "expected [palette mono], [palette 8] or [palette 256]");
	if (role < 0) {
		struct suggestion nearest = { .typed = entry->key };

		offer_all(&nearest, role_names, ROLE_COUNT);
		return refuse(&nearest, "is no part of the screen", err);
	}

	char *words = style_words(entry);
	const int status = parse_style(&palettes->styles[depth][role], words, depth, err);

	free(words);
	palettes->given[depth][role] = true;
	return status;
}

const char *theme_name(const struct theme *theme)
{
	return theme->name;
}

struct style theme_style(const struct theme *theme, enum color_depth depth, enum role role)
{
	const struct palettes *adjustments = &theme->themes->adjustments;

	for (int level = depth; level >= 0; level--) {
		if (adjustments->given[level][role])
			return adjustments->styles[level][role];
		for (const struct theme *source = theme; source; source = source->parent)
			if (source->own.given[level][role])
				return source->own.styles[level][role];
	}
	return plain;
}

struct style theme_selected_style(const struct theme *theme, enum color_depth depth, enum role role)
{
	const struct style own = theme_style(theme, depth, role);
	struct style style = theme_style(theme, depth, ROLE_SELECTED);

	/* In reverse video a foreground would become a patch of background. */
	if (style.foreground == STYLE_DEFAULT_COLOR && !(style.emphasis & EMPHASIS_REVERSE))
		style.foreground = own.foreground;
	style.emphasis |= own.emphasis & (EMPHASIS_BOLD | EMPHASIS_UNDERLINE);
	return style;
}

static struct theme *find(const struct themes *themes, const char *name)
{
	for (size_t i = 0; i < themes->count; i++)
		if (strcasecmp(themes->list[i]->name, name) == 0)
			return themes->list[i];
	return NULL;
}

static int refuse_name(const struct themes *themes, const char *name, struct error *err)
{
	struct suggestion nearest = { .typed = name };
	char known[sizeof(err->message) / 2] = "";

	for (size_t i = 0; i < themes->count; i++) {
		const char *candidate = themes->list[i]->name;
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

/* Starts a theme, or continues the one that already has this name. */
static int begin_theme(struct theme_reader *reader, const char *name, struct error *err)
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
	reader->current->name = arena_strdup(&themes->arena, name);
	reader->current->themes = themes;
	reader->current->parent_name = strcmp(name, BASE_THEME) == 0 ? NULL : BASE_THEME;
	reader->current->place = arena_strdup(&themes->arena, reader->path);
	themes->list[themes->count++] = reader->current;
	return 0;
}

static int inherit(const struct theme_reader *reader, const struct ini_entry *entry,
		   struct error *err)
{
	struct arena *arena = &reader->themes->arena;
	struct theme *theme = reader->current;
	const char *const *words = ini_words(arena, entry);

	if (!theme)
		return error_set(err, -EINVAL, "a theme needs a name, as in [theme mine]");
	if (strcasecmp(entry->key, "inherit") != 0)
		return error_set(err, -EINVAL,
				 "unknown key '%.64s'; a theme has only 'inherit', and its styles "
				 "go under [palette mono], [palette 8] or [palette 256]",
				 entry->key);
	if (!words[0] || words[1])
		return error_set(err, -EINVAL, "'inherit' takes the name of one theme");
	if (strcasecmp(words[0], theme->name) == 0)
		return 0;

	/* The styles of an earlier theme of this name would hide the parent's. */
	memset(theme->own.given, 0, sizeof(theme->own.given));
	theme->parent_name = words[0];
	theme->place = arena_printf(arena, "%s:%d", entry->path, entry->line);
	return 0;
}

static int read_section(struct theme_reader *reader, const struct ini_section *section,
			struct error *err)
{
	const bool is_theme = strcmp(section->kind, "theme") == 0;

	if (!is_theme && strcmp(section->kind, "palette") != 0 && !reader->theme_file)
		return 0;
	if (is_theme && section->name[0] && begin_theme(reader, section->name, err) < 0)
		return ini_blame_section(section, err);
	if (is_theme && !section->name[0] && !reader->theme_file)
		reader->current = NULL;

	struct palettes *palettes =
		reader->current ? &reader->current->own : &reader->themes->adjustments;

	for (const struct ini_entry *entry = section->entries; entry; entry = entry->next)
		if (is_theme ? inherit(reader, entry, err) < 0
			     : read_style(palettes, section, entry, err) < 0)
			return ini_blame(entry, err);
	return 0;
}

static int read_file(struct themes *themes, const struct ini_file *file, struct error *err)
{
	const char *name = ini_name_in(file->path, "themes");
	struct theme_reader reader = { themes, file->path, name != NULL, NULL };

	if (name && strchr(name, '.'))
		name = arena_printf(&themes->arena, "%.*s", (int)(strrchr(name, '.') - name), name);
	if (name && begin_theme(&reader, name, err) < 0)
		return error_prefix(err, "%s", file->path);
	for (const struct ini_section *section = file->sections; section; section = section->next)
		if (read_section(&reader, section, err) < 0)
			return err->code;
	return 0;
}

static int read_builtin(struct themes *themes, struct error *err)
{
	struct ini_file parsed;

	for (const struct embedded_file *file = embedded_files; file->path; file++)
		if (ini_name_in(file->path, "themes") &&
		    (ini_parse(&parsed, &themes->arena, file->path, file->text, err) < 0 ||
		     read_file(themes, &parsed, err) < 0))
			return err->code;
	return 0;
}

/* Links a theme to its ancestors, which may be defined in later files. */
static int link_parents(const struct themes *themes, struct theme *theme, struct error *err)
{
	for (size_t depth = 1; theme->parent_name; depth++) {
		struct theme *parent = find(themes, theme->parent_name);

		if (!parent) {
			refuse_name(themes, theme->parent_name, err);
			return error_prefix(err, "%s", theme->place);
		}
		if (depth == themes->count)
			return error_set(err, -ELOOP, "%s: theme '%s' inherits from itself",
					 theme->place, theme->name);
		theme->parent = parent;
		theme = parent;
	}
	return 0;
}

struct themes *themes_load(const struct ini_file *user_files, struct error *err)
{
	struct themes *themes = xcalloc(1, sizeof(*themes));
	int status = read_builtin(themes, err);

	for (const struct ini_file *file = user_files; status == 0 && file && file->path; file++)
		status = read_file(themes, file, err);
	for (size_t i = 0; status == 0 && i < themes->count; i++)
		status = link_parents(themes, themes->list[i], err);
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
	return index < themes->count ? themes->list[index] : NULL;
}

const struct theme *themes_find(const struct themes *themes, const char *name, struct error *err)
{
	const char *no_color = getenv("NO_COLOR");

	if (!name)
		name = no_color && no_color[0] ? BASE_THEME : "default";

	const struct theme *found = find(themes, name);

	if (!found)
		refuse_name(themes, name, err);
	return found;
}
