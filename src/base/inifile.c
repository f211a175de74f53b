/*
 * inih parses sections and keys. Its lines are limited to 200 bytes when it is compiled, so the
 * reader gives it only the head of each entry, up to the '=', and keeps the value to itself.
 */
#include "stalltop/base/inifile.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>

#include "iniline.h"
#include "stalltop/base/text.h"

#define MAX_SECTION 48 /* inih cuts longer names without a word. */
#define QUOTES "\"'"

struct parser {
	const char *cursor;
	int lines_read;
	int line, section_line;
	char value[INIFILE_MAX_VALUE + 1];
	char bare[INIFILE_MAX_VALUE + 1];
	inifile_handler *handler;
	void *context;
	struct error *err;
	int result;
	bool among_options;
	bool announces_sections;
};

static void advance(struct parser *parser, const struct line *line)
{
	parser->cursor = line->next;
	parser->lines_read++;
}

static void append_value(struct parser *parser, const char *text, size_t length)
{
	const size_t used = strlen(parser->value);
	const size_t gap = used > 0;

	if (used + gap + length > INIFILE_MAX_VALUE) {
		parser->result = error_set(parser->err, -E2BIG, "the value is longer than %d bytes",
					   INIFILE_MAX_VALUE);
		return;
	}
	snprintf(parser->value + used, sizeof(parser->value) - used, "%s%.*s", gap ? " " : "",
		 (int)length, text);
}

/* inih would skip what follows the name, and give an unclosed section's keys to the one before.
 * Returns the length of the head. */
static size_t read_section(struct parser *parser, const struct line *line)
{
	const char *close = memchr(line->start, ']', line->length);
	const char *kind = line->start + 1 + strspn(line->start + 1, BLANKS);

	parser->among_options = strcspn(kind, BLANKS ",]") == strlen(INIFILE_OPTIONS) &&
				strncasecmp(kind, INIFILE_OPTIONS, strlen(INIFILE_OPTIONS)) == 0;
	parser->section_line = parser->line;
	if (!close) {
		parser->result =
			error_set(parser->err, -EINVAL, "the section's name has no closing ']'");
		return line->length;
	}

	const char *rest = close + 1 + strspn(close + 1, BLANKS);

	if (rest < line->start + line->length && *rest != '#' && *rest != ';')
		parser->result = error_set(parser->err, -EINVAL, "unexpected text after ']'");
	return (size_t)(close + 1 - line->start);
}

/* Takes the value and its continuation lines. Returns the length of the head. */
static size_t read_value(struct parser *parser, const struct line *first)
{
	const char *equals = memchr(first->start, '=', first->length);

	if (!equals)
		return first->length;

	const char *value = equals + 1 + strspn(equals + 1, BLANKS);
	const char *end = first->start + first->length;

	append_value(parser, value, value < end ? (size_t)(end - value) : 0);
	while (*parser->cursor && parser->result == 0) {
		const struct line line = line_at(parser->cursor, parser->among_options);

		if (line.length > 0 && (line.indent <= first->indent || *line.start == '['))
			break;
		advance(parser, &line);
		if (line.length > 0)
			append_value(parser, line.start, line.length);
	}
	return (size_t)(equals + 1 - first->start);
}

static int on_key(void *user, const char *section, const char *key, const char *rest);

/* inih says nothing of a section until it has a key. */
static void announce_section(struct parser *parser, const struct line *line, size_t length)
{
	char section[MAX_SECTION + 1];

	snprintf(section, sizeof(section), "%.*s", (int)length - 2, line->start + 1);
	on_key(parser, section, "", "");
}

static char *read_head(char *out, int size, void *stream)
{
	struct parser *parser = stream;
	struct line line = { 0 };

	while (line.length == 0) {
		if (*parser->cursor == '\0' || parser->result < 0)
			return NULL;
		line = line_at(parser->cursor, parser->among_options);
		advance(parser, &line);
	}
	parser->line = parser->lines_read;
	parser->value[0] = '\0';

	const bool section = *line.start == '[';
	const size_t length = section ? read_section(parser, &line) : read_value(parser, &line);
	const size_t limit = section ? MAX_SECTION + 2 : (size_t)size / 2;

	if (parser->result == 0 && !section && line.start[length - 1] != '=')
		parser->result =
			error_set(parser->err, -EINVAL, "expected [section] or key = value");
	/* inih takes these for blanks, and would find a comment or a section behind them. */
	if (parser->result == 0 && strcspn(line.start, "\f\v\r\n") < length)
		parser->result = error_set(parser->err, -EINVAL,
					   "a name cannot contain a form feed or a vertical tab");
	if (parser->result == 0 && length > limit)
		parser->result = error_set(parser->err, -E2BIG, "the name is longer than %zu bytes",
					   limit - (section ? 2 : 1));
	if (parser->result == 0 && section && parser->announces_sections)
		announce_section(parser, &line, length);
	if (parser->result < 0)
		return NULL;
	snprintf(out, (size_t)size, "%.*s\n", (int)length, line.start);
	return out;
}

static char *with_plain_spaces(char *text)
{
	char *out = text;

	for (const char *at = text; *at; out++) {
		const size_t blank = blank_at(at);

		*out = *at;
		if (blank)
			*out = ' ';
		at += blank ? blank : 1;
	}
	*out = '\0';
	return without_blanks(text);
}

/* In a palette, "#ff0000" is a colour that has to be refused, and not a comment. */
static void cut_comment(char *text, bool palette)
{
	for (char *at = text; (at = strchr(at, '#')); at++) {
		if (at > text && (palette ? at[1] == ' ' || !at[1] : at[-1] == ' ')) {
			*at = '\0';
			return;
		}
	}
}

static char *unquote(char *text)
{
	const size_t length = strlen(text);

	if (length < 2 || !strchr(QUOTES, *text) || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

static void take_value(struct parser *parser, struct inifile_entry *entry)
{
	const bool palette = strcmp(entry->kind, "palette") == 0;

	/* An option may name a file or a process, so the blanks within it stay as they are. */
	entry->value = parser->among_options ? without_blanks(parser->value)
					     : with_plain_spaces(parser->value);
	text_copy(parser->bare, sizeof(parser->bare), entry->value);
	if (!parser->among_options)
		cut_comment(parser->bare, palette);
	/* Each word of a style may have its own quotes. */
	for (char *at = parser->bare; palette && (at = strpbrk(at, QUOTES));)
		*at = ' ';
	entry->bare = unquote(without_blanks(parser->bare));
}

static int on_key(void *user, const char *section, const char *key, const char *rest)
{
	struct parser *parser = user;
	char words[MAX_SECTION + 1], plain_key[INI_MAX_LINE];

	/* inih ends a key at a colon too, and would lose what follows it. */
	if (*rest) {
		parser->result = error_set(parser->err, -EINVAL, "a key cannot contain ':'");
		return 1;
	}
	text_copy(words, sizeof(words), section);
	text_copy(plain_key, sizeof(plain_key), key);

	char *cursor = with_plain_spaces(words);
	char *kind = text_next_word(&cursor);
	const char *name = text_next_word(&cursor);

	for (char *letter = kind; letter && *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);

	struct inifile_entry entry = {
		.kind = kind ? kind : "",
		.name = name ? name : "",
		.key = with_plain_spaces(plain_key),
		.line = parser->line,
		.section_line = parser->section_line,
	};

	take_value(parser, &entry);
	if (text_next_word(&cursor))
		parser->result = error_set(parser->err, -EINVAL,
					   "the name in [%s] is more than one word", section);
	else
		parser->result = parser->handler(parser->context, &entry, parser->err);
	return 1;
}

static int parse(struct parser *parser, const char *path)
{
	parser->cursor += text_mark_length(parser->cursor);

	/* The reader has refused every line that inih would. */
	ini_parse_stream(read_head, parser, on_key, parser);
	return parser->result < 0 ? error_prefix(parser->err, "%s:%d", path, parser->line) : 0;
}

int inifile_parse(const char *path, const char *text, inifile_handler *handler, void *context,
		  struct error *err)
{
	struct parser parser = {
		.cursor = text, .handler = handler, .context = context, .err = err
	};

	return parse(&parser, path);
}

int inifile_parse_with_sections(const char *path, const char *text, inifile_handler *handler,
				void *context, struct error *err)
{
	struct parser parser = { .cursor = text,
				 .handler = handler,
				 .context = context,
				 .err = err,
				 .announces_sections = true };

	return parse(&parser, path);
}

static int fold(char letter)
{
	return letter == '_' ? '-' : tolower((unsigned char)letter);
}

bool inifile_same_key(const char *one, const char *other)
{
	for (; *one && fold(*one) == fold(*other); one++)
		other++;
	return *one == *other;
}
