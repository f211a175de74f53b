#include "theme.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "stalltop/embedded.h"
#include "stalltop/inifile.h"
#include "stalltop/text.h"

#define THEME_FOLDER "themes/"
#define BASE_THEME "monochrome"
#define NAME_SIZE 32

struct theme {
	struct style styles[DEPTH_COUNT][ROLE_COUNT];
	bool given[DEPTH_COUNT][ROLE_COUNT];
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

static int parse_color(short *color, const char *word, enum depth depth, struct error *err)
{
	long long number = index_of(word, color_names, ARRAY_LENGTH(color_names));

	if (number < 0 && !text_to_integer(word, &number))
		return error_set(err, -EINVAL, "'%s' is neither a colour nor an attribute", word);
	if (number < 0 || number >= depth_colors[depth])
		return error_set(err, -EINVAL, "palette %s has no colour '%s'", depth_names[depth],
				 word);
	*color = (short)number;
	return 0;
}

/* "bold red on 236" */
static int parse_style(struct style *style, char *words, enum depth depth, struct error *err)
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

static int take_entry(void *context, const struct inifile_entry *entry, struct error *err)
{
	struct theme *theme = context;
	const int depth = index_of(entry->name, depth_names, DEPTH_COUNT);
	const int role = index_of(entry->key, role_names, ROLE_COUNT);

	if (strcmp(entry->kind, "palette") != 0 || depth < 0)
		return error_set(err, -EINVAL,
				 "expected [palette mono], [palette 8] or [palette 256]");
	if (role < 0)
		return error_set(err, -EINVAL, "no part of the screen is called '%s'", entry->key);

	char *words = xstrdup(entry->value);
	const int status = parse_style(&theme->styles[depth][role], words, depth, err);

	free(words);
	theme->given[depth][role] = true;
	return status;
}

struct theme *theme_new(void)
{
	return xcalloc(1, sizeof(struct theme));
}

int theme_parse(struct theme *theme, const char *path, const char *text, struct error *err)
{
	return inifile_parse(path, text, take_entry, theme, err);
}

/* False if the file is no theme. */
static bool name_of(const struct embedded_file *file, char name[static NAME_SIZE])
{
	if (strncmp(file->path, THEME_FOLDER, strlen(THEME_FOLDER)) != 0)
		return false;
	text_copy(name, NAME_SIZE, file->path + strlen(THEME_FOLDER));
	name[strcspn(name, ".")] = '\0';
	return true;
}

static int apply_named(struct theme *theme, const char *wanted, struct error *err)
{
	char known[sizeof(err->message) / 2] = "";
	char name[NAME_SIZE];

	for (const struct embedded_file *file = embedded_files; file->path; file++) {
		const size_t length = strlen(known);

		if (!name_of(file, name))
			continue;
		if (strcasecmp(name, wanted) == 0)
			return theme_parse(theme, file->path, file->text, err);
		snprintf(known + length, sizeof(known) - length, "%s%s", length ? ", " : "", name);
	}
	return error_set(err, -EINVAL, "unknown theme '%.64s' (choose from %s)", wanted, known);
}

struct theme *theme_load(const char *name, struct error *err)
{
	const char *no_color = getenv("NO_COLOR");
	struct theme *theme = theme_new();

	if (!name)
		name = no_color && no_color[0] ? BASE_THEME : "default";
	if (apply_named(theme, BASE_THEME, err) < 0 || apply_named(theme, name, err) < 0) {
		theme_free(theme);
		return NULL;
	}
	return theme;
}

void theme_free(struct theme *theme)
{
	free(theme);
}

struct style theme_style(const struct theme *theme, enum depth depth, enum role role)
{
	for (int level = depth; level >= 0; level--)
		if (theme->given[level][role])
			return theme->styles[level][role];
	return plain;
}

struct style theme_selected_style(const struct theme *theme, enum depth depth, enum role role)
{
	const struct style own = theme_style(theme, depth, role);
	struct style style = theme_style(theme, depth, ROLE_SELECTED);

	/* In reverse video a foreground would become a patch of background. */
	if (style.foreground == STYLE_DEFAULT_COLOR && !(style.emphasis & EMPHASIS_REVERSE))
		style.foreground = own.foreground;
	style.emphasis |= own.emphasis & (EMPHASIS_BOLD | EMPHASIS_UNDERLINE);
	return style;
}
