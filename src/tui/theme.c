#include "theme.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "stalltop/base/text.h"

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

static int parse_color(short *color, const char *word, enum depth depth, struct error *err)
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

/* In a style, "#ff0000" is a colour that has to be refused, so a comment needs a blank after its
 * '#'. Each word may have its own quotes. */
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

int theme_take_entry(struct theme *theme, const struct ini_section *section,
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
	const int status = parse_style(&theme->styles[depth][role], words, depth, err);

	free(words);
	theme->given[depth][role] = true;
	return status;
}

void theme_overlay(struct theme *theme, const struct theme *over)
{
	for (enum depth depth = 0; depth < DEPTH_COUNT; depth++) {
		for (enum role role = 0; role < ROLE_COUNT; role++) {
			if (over->given[depth][role]) {
				theme->styles[depth][role] = over->styles[depth][role];
				theme->given[depth][role] = true;
			}
		}
	}
}

const char *theme_name(const struct theme *theme)
{
	return theme->name;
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
