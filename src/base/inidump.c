#include "stalltop/base/inidump.h"

#include <stdlib.h>
#include <string.h>

#include "iniline.h"
#include "stalltop/base/inifile.h"
#include "stalltop/base/memory.h"
#include "stalltop/base/text.h"

#define NAME_SIZE 128

/* Goes through the text line by line. */
struct walk {
	struct line line;
	char kind[NAME_SIZE], name[NAME_SIZE];
};

static struct walk walk_start(const char *text)
{
	return (struct walk){ .line.next = text + text_mark_length(text) };
}

static void read_heading(struct walk *walk)
{
	char words[NAME_SIZE];
	char *cursor = words;

	snprintf(words, sizeof(words), "%.*s", (int)strcspn(walk->line.start + 1, "]\r\n"),
		 walk->line.start + 1);

	const char *kind = text_next_word(&cursor);
	const char *name = text_next_word(&cursor);

	text_copy(walk->kind, sizeof(walk->kind), kind ? kind : "");
	text_copy(walk->name, sizeof(walk->name), name ? name : "");
}

static bool walk_next(struct walk *walk)
{
	struct line *line = &walk->line;

	if (*line->next == '\0')
		return false;
	*line = line_at(line->next, strcasecmp(walk->kind, INIFILE_OPTIONS) == 0);
	if (line->length > 0 && *line->start == '[')
		read_heading(walk);
	return true;
}

/* Tabs stay, since indentation has a meaning. */
static void write_inert(FILE *out, const struct line *line)
{
	char *copy = xasprintf("%.*s", (int)(line->indent + strcspn(line->start, "\r\n")),
			       line->start - line->indent);

	for (char *rest = copy; rest;) {
		char *clean = text_clean(strsep(&rest, "\t"),
					 (size_t)(line->next - line->start) + line->indent);

		fprintf(out, "%s%c", clean, rest ? '\t' : '\n');
		free(clean);
	}
	free(copy);
}

char *inidump_without(const char *text, const char *kind)
{
	char *result;
	size_t length;
	FILE *out = xopen_memstream(&result, &length);
	bool started = false, gap = false;

	for (struct walk walk = walk_start(text); walk_next(&walk);) {
		if (strchr("\r\n", *walk.line.start)) {
			gap = started;
		} else if (walk.line.length == 0 || strcasecmp(walk.kind, kind) != 0) {
			fputs(gap ? "\n" : "", out);
			write_inert(out, &walk.line);
			started = true;
			gap = false;
		}
	}
	fclose(out);
	return result;
}

char *inidump_ensure_heading(const char *text, const char *kind, const char *name,
			     const char *member)
{
	for (struct walk walk = walk_start(text); walk_next(&walk);) {
		const bool there = strcasecmp(walk.kind, kind) == 0;

		if (there && (walk.name[0] || !name[0]))
			break;
		if (there || strcasecmp(walk.kind, member) == 0)
			return xasprintf("%.*s[%s%s%s]\n%s", (int)(walk.line.start - text), text,
					 kind, name[0] ? " " : "", name,
					 there ? walk.line.next : walk.line.start);
	}
	return xstrdup(text);
}

char *inidump_quote(const char *value)
{
	const size_t length = strlen(value);
	char *clean = text_clean(value, INIFILE_MAX_VALUE - 2);
	const bool inert = strcmp(clean, value) == 0;
	const char quote = strchr(value, '"') ? '\'' : '"';

	free(clean);
	if (!inert)
		return NULL;
	if (length == 0 ||
	    (!strpbrk(value, "#;") && !strchr(" \"'", value[0]) && value[length - 1] != ' '))
		return xstrdup(value);
	return strchr(value, quote) ? NULL : xasprintf("%c%s%c", quote, value, quote);
}
