/* Parses, builds and queries INI files. inih does not suit: it reports neither line numbers nor
 * empty sections, knows no quotes, and takes every indented line for a continuation. Only some
 * distributions build it with the settings that lift its limit of 200 bytes a line. */
#include "stalltop/base/ini.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/embedded.h"
#include "stalltop/base/text.h"

#define MAX_HEADING 48
#define MAX_KEY 99
#define NO_BREAK_SPACE "\xc2\xa0" /* Common in text that was pasted from a web page. */

struct ini_parser {
	struct ini_file *file;
	struct arena *arena;
	int line;
	/* The entry that is being read, which further lines may continue. */
	const char *key; /* NULL if there is none. */
	int key_line;
	size_t key_indent;
	char value[INI_MAX_VALUE + 1];
	char prose[INI_MAX_VALUE + 1];
};

/* Returns the size in bytes of the blank that `text` starts with, or 0. */
static size_t blank_size(const char *text)
{
	if (text[0] == NO_BREAK_SPACE[0] && text[1] == NO_BREAK_SPACE[1])
		return strlen(NO_BREAK_SPACE);
	return *text == ' ' || *text == '\t';
}

static char *skip_blanks(char *text)
{
	while (blank_size(text))
		text += blank_size(text);
	return text;
}

static char *trim(char *text)
{
	char *start = skip_blanks(text);
	char *end = start;

	for (char *at = start; *at; at = skip_blanks(at))
		end = ++at;
	*end = '\0';
	return start;
}

char *ini_plain_blanks(char *text)
{
	char *out = text;

	for (const char *at = text; *at;) {
		const size_t blank = blank_size(at);

		*out++ = (char)(blank ? ' ' : *at);
		at += blank ? blank : 1;
	}
	*out = '\0';
	return text;
}

static bool is_empty_or_comment(char *text)
{
	return strchr("#;", *skip_blanks(text)) != NULL;
}

/* If `text` is one quoted string and at most a comment, returns the closing quote. */
static char *closing_quote(char *text)
{
	char *close = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;

	return close && is_empty_or_comment(close + 1) ? close : NULL;
}

/* Cuts off a comment that starts with `mark`, and returns the rest without its outer blanks. */
static char *cut_comment(char *text, char mark)
{
	char *close = closing_quote(skip_blanks(text));

	for (char *at = close ? close : text; *at; at++) {
		/* French puts a no-break space before a semicolon, so that is no comment. */
		const size_t blank = mark == ';' ? *at == ' ' || *at == '\t' : blank_size(at);

		if (blank && at[blank] == mark) {
			*at = '\0';
			break;
		}
	}
	return trim(text);
}

static void append(char *value, const char *more)
{
	char *end = value + strlen(value);

	if (end > value && *more)
		*end++ = ' ';
	memcpy(end, more, strlen(more) + 1);
}

static int continue_value(struct ini_parser *parser, char *text, struct error *err)
{
	const char *prose = cut_comment(text, ';');
	const size_t used = strlen(parser->prose);

	/* The value is never longer than the prose. */
	if (used + (used > 0) + strlen(prose) > INI_MAX_VALUE)
		return error_set(err, -E2BIG, "the value is longer than %d bytes", INI_MAX_VALUE);
	append(parser->prose, prose);
	append(parser->value, cut_comment(text, '#'));
	return 0;
}

static const char *unquote(const char *text, char *close)
{
	if (!close || close == text || *close != *text || !strchr("\"'", *text))
		return text;
	*close = '\0';
	return text + 1;
}

static void finish_entry(struct ini_parser *parser)
{
	if (!parser->key)
		return;

	char *last = *parser->value ? strchr(parser->value, '\0') - 1 : NULL;
	const char *value = unquote(parser->value, last);
	const char *prose = unquote(parser->prose, closing_quote(ini_plain_blanks(parser->prose)));
	struct ini_entry *entry = ini_add_entry(parser->file->last_section, parser->arena,
						parser->key, value, parser->key_line);

	if (strcmp(prose, value) != 0)
		entry->prose = arena_strdup(parser->arena, prose);
	parser->key = NULL;
	parser->value[0] = parser->prose[0] = '\0';
}

static int start_entry(struct ini_parser *parser, char *text, size_t indent, struct error *err)
{
	char *equals = strchr(text, '=');

	if (!equals || equals == text)
		return error_set(err, -EINVAL, "expected [section] or key = value");
	*equals = '\0';
	parser->key = trim(text);
	parser->key_line = parser->line;
	parser->key_indent = indent;
	if (strlen(parser->key) > MAX_KEY)
		return error_set(err, -E2BIG, "the name is longer than %d bytes", MAX_KEY);
	if (!parser->file->sections)
		ini_add_section(parser->file, parser->arena, "", "", parser->line);
	return continue_value(parser, equals + 1, err);
}

/* `text` is what follows the '['. */
static int start_section(struct ini_parser *parser, char *text, size_t offset, struct error *err)
{
	char *close = strchr(text, ']');
	char words[MAX_HEADING + 1];

	if (!close)
		return error_set(err, -EINVAL, "the section's name has no closing ']'");
	if (!is_empty_or_comment(close + 1))
		return error_set(err, -EINVAL, "unexpected text after ']'");
	if (close - text > MAX_HEADING)
		return error_set(err, -E2BIG, "the name is longer than %d bytes", MAX_HEADING);
	*close = '\0';
	text_copy(words, sizeof(words), text);

	char *cursor = ini_plain_blanks(words);
	char *kind = text_next_word(&cursor);
	const char *name = text_next_word(&cursor);

	if (text_next_word(&cursor))
		return error_set(err, -EINVAL, "the name in [%s] is more than one word", text);
	for (char *letter = kind; letter && *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);

	struct ini_section *section = ini_add_section(parser->file, parser->arena, kind ? kind : "",
						      name ? name : "", parser->line);

	section->offset = offset;
	return 0;
}

static int parse_line(struct ini_parser *parser, char *line, size_t offset, struct error *err)
{
	const size_t indent = strspn(line, " \t");
	char *start = line;

	while (blank_size(start))
		start += blank_size(start);
	if (is_empty_or_comment(start))
		return 0;

	/* Pasted text has no-break spaces before keys as well as before continuation lines. */
	const bool pasted_indent = start > line + indent && !strchr(start, '=');

	if (parser->key && (indent > parser->key_indent || pasted_indent) && *start != '[')
		return continue_value(parser, start, err);
	finish_entry(parser);
	return *start == '[' ? start_section(parser, start + 1, offset, err)
			     : start_entry(parser, start, indent, err);
}

int ini_parse(struct ini_file *file, struct arena *arena, const char *path, const char *text,
	      struct error *err)
{
	struct ini_parser parser = { .file = file, .arena = arena };
	char *copy = xstrdup(text);
	int result = 0;

	*file = (struct ini_file){ .path = path, .text = text };
	for (char *rest = copy; result == 0 && *rest;) {
		const size_t offset = (size_t)(rest - copy);

		parser.line++;
		result = parse_line(&parser, text_next_line(&rest), offset, err);
	}
	if (result == 0)
		finish_entry(&parser);
	free(copy);
	return result < 0 ? error_prefix(err, "%s:%d", path, parser.line) : 0;
}

int ini_parse_embedded(struct ini_file *file, struct arena *arena, const char *path,
		       struct error *err)
{
	for (const struct embedded_file *found = embedded_files; found->path; found++)
		if (strcmp(found->path, path) == 0)
			return ini_parse(file, arena, found->path, found->text, err);
	return error_set(err, -ENOENT, "%s was not compiled in", path);
}

char *ini_quote(const char *value)
{
	char *copy = text_clean(value, INI_MAX_VALUE - 2);
	const bool writable = strcmp(copy, value) == 0;
	const bool plain = !strpbrk(value, "#;") && *value != '"' && *value != '\'' &&
			   !strcmp(trim(copy), value);
	const char quote = strchr(value, '"') ? '\'' : '"';

	free(copy);
	if (!writable || (!plain && strchr(value, quote)))
		return NULL;
	return plain ? xstrdup(value) : xasprintf("%c%s%c", quote, value, quote);
}

struct ini_section *ini_add_section(struct ini_file *file, struct arena *arena, const char *kind,
				    const char *name, int line)
{
	struct ini_section *section = arena_alloc(arena, sizeof(*section));

	section->kind = arena_strdup(arena, kind);
	section->name = arena_strdup(arena, name);
	section->path = file->path;
	section->line = line;
	if (file->last_section)
		file->last_section->next = section;
	else
		file->sections = section;
	file->last_section = section;
	return section;
}

struct ini_entry *ini_add_entry(struct ini_section *section, struct arena *arena, const char *key,
				const char *value, int line)
{
	struct ini_entry *entry = arena_alloc(arena, sizeof(*entry));

	entry->key = arena_strdup(arena, key);
	entry->value = entry->prose = arena_strdup(arena, value);
	entry->path = section->path;
	entry->line = line;
	if (section->last_entry)
		section->last_entry->next = entry;
	else
		section->entries = entry;
	section->last_entry = entry;
	return entry;
}

const struct ini_entry *ini_find(const struct ini_section *section, const char *key)
{
	for (const struct ini_entry *entry = section->entries; entry; entry = entry->next)
		if (strcasecmp(entry->key, key) == 0)
			return entry;
	return NULL;
}

const char *ini_get(const struct ini_section *section, const char *key, const char *fallback)
{
	const struct ini_entry *entry = ini_find(section, key);

	return entry ? entry->value : fallback;
}

const char *const *ini_words(struct arena *arena, const struct ini_entry *entry)
{
	const size_t size = strlen(entry->value) + 1;
	char *cursor = ini_plain_blanks(arena_copy(arena, entry->value, size));
	const char **words = arena_alloc(arena, (size / 2 + 1) * sizeof(*words));
	size_t count = 0;

	while ((words[count] = text_next_word(&cursor)))
		count++;
	return words;
}

bool ini_to_boolean(const char *value, bool *result)
{
	static const char *const words[] = { "no", "yes", "false", "true", "off", "on", "0", "1" };

	for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
		if (strcasecmp(value, words[i]) == 0) {
			*result = i % 2;
			return true;
		}
	}
	return false;
}

static int fold(char letter)
{
	return letter == '_' ? '-' : tolower((unsigned char)letter);
}

bool ini_same_key(const char *one, const char *other)
{
	for (; *one && fold(*one) == fold(*other); one++)
		other++;
	return *one == *other;
}

const char *ini_name_in(const char *path, const char *folder)
{
	const char *slash = strrchr(path, '/');
	const char *before = slash ? memrchr(path, '/', (size_t)(slash - path)) : NULL;

	return slash && text_after(before ? before + 1 : path, folder) == slash ? slash + 1 : NULL;
}

static int blame(const char *path, int line, struct error *err)
{
	return line ? error_prefix(err, "%s:%d", path, line) : error_prefix(err, "%s", path);
}

int ini_blame(const struct ini_entry *entry, struct error *err)
{
	return blame(entry->path, entry->line, err);
}

int ini_blame_section(const struct ini_section *section, struct error *err)
{
	return blame(section->path, section->line, err);
}
