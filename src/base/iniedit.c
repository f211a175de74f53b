#include "stalltop/iniedit.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "iniline.h"
#include "stalltop/inifile.h"
#include "stalltop/memory.h"
#include "stalltop/text.h"

#define NAME_SIZE 128

enum role {
	ROLE_NOTHING, /* Blank, or a comment. */
	ROLE_HEADING,
	ROLE_KEY,
	ROLE_CONTINUATION,
};

/* Goes through the text line by line. */
struct walk {
	struct line line;
	enum role role;
	char kind[NAME_SIZE], name[NAME_SIZE], key[NAME_SIZE];
	size_t key_indent; /* SIZE_MAX before a section's first key. */
};

/* Where a key is, or would go. */
struct place {
	bool has_section, has_key;
	struct walk key;  /* At the key's line. */
	struct line last; /* The section's last line that says anything. */
	struct line last_key;
};

static struct walk walk_start(const char *text)
{
	return (struct walk){ .line.next = text + text_mark_length(text), .key_indent = SIZE_MAX };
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
	walk->key_indent = SIZE_MAX;
}

static void read_key(struct walk *walk)
{
	const char *start = walk->line.start;
	char key[NAME_SIZE];

	snprintf(key, sizeof(key), "%.*s", (int)strcspn(start, "=\r\n"), start);
	text_copy(walk->key, sizeof(walk->key), without_blanks(key));
}

static bool walk_next(struct walk *walk)
{
	struct line *line = &walk->line;

	if (*line->next == '\0')
		return false;
	*line = line_at(line->next, strcasecmp(walk->kind, INIFILE_OPTIONS) == 0);
	if (line->length == 0) {
		walk->role = ROLE_NOTHING;
	} else if (*line->start == '[') {
		walk->role = ROLE_HEADING;
		read_heading(walk);
	} else if (line->indent > walk->key_indent) {
		walk->role = ROLE_CONTINUATION;
	} else {
		walk->role = ROLE_KEY;
		walk->key_indent = line->indent;
		read_key(walk);
	}
	return true;
}

static struct place find(const char *text, const struct iniedit_key *wanted)
{
	struct place place = { 0 };

	for (struct walk walk = walk_start(text); walk_next(&walk);) {
		if (walk.role == ROLE_NOTHING || strcasecmp(walk.kind, wanted->kind) != 0 ||
		    strcasecmp(walk.name, wanted->name) != 0)
			continue;
		place.has_section = true;
		place.last = walk.line;
		if (walk.role != ROLE_CONTINUATION)
			place.last_key = walk.line;
		if (walk.role == ROLE_KEY && inifile_same_key(walk.key, wanted->key) &&
		    memchr(walk.line.start, '=', walk.line.length)) {
			place.has_key = true;
			place.key = walk;
		}
	}
	return place;
}

bool iniedit_has(const char *text, const struct iniedit_key *key)
{
	return find(text, key).has_key;
}

static const char *line_end_of(const char *text)
{
	const char *first = text + strcspn(text, "\r\n");

	if (*first != '\r')
		return "\n";
	return first[1] == '\n' ? "\r\n" : "\r";
}

static void write_span(FILE *out, const char *from, const char *to)
{
	fwrite(from, 1, (size_t)(to - from), out);
}

/* The last line of a file may lack its end. */
static void write_lines(FILE *out, const char *text, const char *to)
{
	write_span(out, text, to);
	if (to > text + text_mark_length(text) && to[-1] != '\n' && to[-1] != '\r')
		fputs(line_end_of(text), out);
}

/* Of the lines that continued the old value, only the comments stay. */
static void write_rest(FILE *out, struct walk walk)
{
	const char *rest = walk.line.next;

	while (walk_next(&walk) && (walk.role == ROLE_NOTHING || walk.role == ROLE_CONTINUATION)) {
		const struct line *line = &walk.line;
		const char *after = line->start + line->length;
		const char *comment = after + strspn(after, BLANKS);

		if (walk.role == ROLE_NOTHING || !strchr("\r\n", *comment)) {
			write_span(out, rest, line->start);
			write_span(out, comment, line->next);
		}
		rest = line->next;
	}
	fputs(rest, out);
}

static void write_replaced(FILE *out, const char *text, const struct walk *key, const char *value)
{
	const struct line *line = &key->line;
	const char *after_equals = strchr(line->start, '=') + 1;
	const char *end = line->start + line->length;
	const bool was_empty = after_equals == end;
	const char *old = was_empty ? end : after_equals + strspn(after_equals, BLANKS);

	write_span(out, text, value[0] ? old : after_equals);
	fprintf(out, "%s%s", was_empty && value[0] ? " " : "", value);
	write_span(out, end, line->next);
	write_rest(out, *key);
}

char *iniedit_set(const char *text, const struct iniedit_key *key, const char *value)
{
	const struct place place = find(text, key);
	const char *newline = line_end_of(text);
	const char *end = place.has_section ? place.last.next : text + strlen(text);
	char *result;
	size_t length;
	FILE *out = xopen_memstream(&result, &length);

	if (place.has_key) {
		write_replaced(out, text, &place.key, value);
	} else {
		write_lines(out, text, end);
		/* Any deeper than the key above, it would continue that one's value. */
		if (place.has_section)
			write_span(out, place.last_key.start - place.last_key.indent,
				   place.last_key.start);
		else
			fprintf(out, "%s[%s%s%s]%s", text[text_mark_length(text)] ? newline : "",
				key->kind, key->name[0] ? " " : "", key->name, newline);
		fprintf(out, "%s =%s%s%s%s", key->key, value[0] ? " " : "", value, newline, end);
	}
	fclose(out);
	return result;
}

char *iniedit_append(const char *text, const char *more)
{
	const char *newline = line_end_of(text);
	char *result;
	size_t length;
	FILE *out = xopen_memstream(&result, &length);

	write_lines(out, text, text + strlen(text));
	if (text[text_mark_length(text)])
		fputs(newline, out);
	for (const char *at = more; *at; at++) {
		if (*at == '\n')
			fputs(newline, out);
		else
			fputc(*at, out);
	}
	fclose(out);
	return result;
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

char *iniedit_without(const char *text, const char *kind)
{
	char *result;
	size_t length;
	FILE *out = xopen_memstream(&result, &length);
	bool started = false, gap = false;

	for (struct walk walk = walk_start(text); walk_next(&walk);) {
		if (strchr("\r\n", *walk.line.start)) {
			gap = started;
		} else if (walk.role == ROLE_NOTHING || strcasecmp(walk.kind, kind) != 0) {
			fputs(gap ? "\n" : "", out);
			write_inert(out, &walk.line);
			started = true;
			gap = false;
		}
	}
	fclose(out);
	return result;
}

char *iniedit_ensure_heading(const char *text, const char *kind, const char *name,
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

char *iniedit_quote(const char *value)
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
