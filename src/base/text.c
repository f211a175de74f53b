/* Cleans and measures untrusted text, and reads the numbers and words that people type. */
#include "stalltop/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <langinfo.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define MAX_NAME_BYTES 96

/* One character, or one byte that is part of none. */
struct character {
	uint32_t code;
	size_t bytes;
	bool valid;
};

/* Decodes UTF-8. mbrtowc() follows the locale, but JSON has to be UTF-8 in every locale. */
static inline struct character decode(const char *text)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *byte = (const unsigned char *)text;
	const struct character invalid = { .bytes = 1 };

	if (byte[0] < 0x80)
		return (struct character){ byte[0], 1, true };
	if (byte[0] < 0xc0 || byte[0] >= 0xf8)
		return invalid;

	const size_t bytes = byte[0] < 0xe0 ? 2 : byte[0] < 0xf0 ? 3 : 4;
	uint32_t code = byte[0] & (0x7fU >> bytes);

	for (size_t i = 1; i < bytes; i++) {
		if ((byte[i] & 0xc0) != 0x80)
			return invalid;
		code = code << 6 | (byte[i] & 0x3f);
	}
	if (code < smallest[bytes] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return invalid;
	return (struct character){ code, bytes, true };
}

static bool is_safe(struct character character)
{
	static const struct {
		uint32_t first, last;
	} unsafe[] = {
		{ 0x0000, 0x001f }, /* C0 controls */
		{ 0x007f, 0x009f }, /* Delete and C1 controls */
		{ 0x061c, 0x061c }, /* Arabic letter mark */
		{ 0x200e, 0x200f }, /* Direction marks */
		{ 0x2028, 0x202e }, /* Line and paragraph separators, embeddings, overrides */
		{ 0x2066, 0x2069 }, /* Isolates */
	};

	for (size_t i = 0; i < ARRAY_LENGTH(unsafe) && character.code >= unsafe[i].first; i++)
		if (character.code <= unsafe[i].last)
			return false;
	return character.valid;
}

char *text_clean(const char *raw, size_t max_bytes)
{
	char *clean = xcalloc(strnlen(raw, max_bytes) + sizeof(TEXT_CUT_MARK), 1);
	size_t length = 0;

	while (*raw) {
		const struct character character = decode(raw);
		const bool safe = is_safe(character);
		const size_t bytes = safe ? character.bytes : 1;

		if (length + bytes > max_bytes) {
			const size_t mark = strlen(TEXT_CUT_MARK);

			/* The mark is within the limit, and replaces whole characters. */
			while (length > 0 &&
			       (length + mark > max_bytes || (clean[length] & 0xc0) == 0x80))
				length--;
			memcpy(clean + length, TEXT_CUT_MARK, mark + 1);
			break;
		}
		memcpy(clean + length, safe ? raw : "?", bytes);
		length += bytes;
		raw += character.bytes;
	}
	return clean;
}

const char *text_clean_in(struct arena *arena, const char *raw, size_t max_bytes)
{
	char *clean = raw ? text_clean(raw, max_bytes) : NULL;
	const char *kept = arena_strdup(arena, clean);

	free(clean);
	return kept;
}

bool text_locale_is_utf8(void)
{
	return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

/* Returns -1 if the terminal cannot be trusted to show the character. */
static inline int columns_of(struct character character)
{
	if (character.code >= ' ' && character.code <= '~')
		return 1;
	if (!is_safe(character))
		return -1;
	return text_locale_is_utf8() ? wcwidth((wchar_t)character.code) : -1;
}

int text_width(const char *text)
{
	int width = 0;

	while (*text) {
		const struct character character = decode(text);
		const int columns = columns_of(character);

		width += columns < 0 ? 1 : columns;
		text += character.bytes;
	}
	return width;
}

int text_fit(char *out, size_t size, const char *text, int columns)
{
	size_t length = 0;
	int used = 0;

	while (*text) {
		const struct character character = decode(text);
		const int own = columns_of(character);
		const int width = own < 0 ? 1 : own;
		const size_t bytes = own < 0 ? 1 : character.bytes;

		if (used + width > columns || length + bytes >= size)
			break;
		memcpy(out + length, own < 0 ? "?" : text, bytes);
		length += bytes;
		used += width;
		text += character.bytes;
	}
	out[length] = '\0';
	return used;
}

void text_copy(char *out, size_t size, const char *text)
{
	const size_t length = strnlen(text, size - 1);

	memcpy(out, text, length);
	out[length] = '\0';
}

const char *text_after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

uint64_t text_hash(uint64_t seed, const char *text)
{
	for (; text && *text; text++)
		seed = (seed ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
	return seed;
}

static bool only_blanks(const char *text)
{
	return text[strspn(text, BLANKS)] == '\0';
}

int text_check_comma(const char *text, struct error *err)
{
	const char *whole = text + strspn(text, BLANKS "+-");
	const int digits = (int)strspn(whole, DIGITS);
	const char *group = whole + digits + 1;

	if (whole[strspn(whole, "0")] == ',' || whole[digits] != ',' || strspn(group, DIGITS) != 3)
		return 0;
	/* With a second mark, as in 1,000.5, the comma can only separate thousands. */
	if (group[3] == ',' || group[3] == '.')
		return error_set(err, -EINVAL, "write '%.*s' without separators of thousands",
				 (int)strspn(whole, DIGITS ",."), whole);
	return error_set(err, -EINVAL, "'%.*s,%.3s' is ambiguous: write %.*s%.3s or %.*s.%.3s",
			 digits, whole, group, digits, whole, group, digits, whole, group);
}

bool text_to_number(const char *text, double *number)
{
	struct error ambiguity;
	char copy[64];
	char *end;

	/* strtod() would also take "inf", "nan" and hexadecimal. */
	if (strlen(text) >= sizeof(copy) || text[strspn(text, DIGITS "+-.,eE" BLANKS)] ||
	    text_check_comma(text, &ambiguity) < 0)
		return false;
	text_copy(copy, sizeof(copy), text);

	char *comma = strchr(copy, ',');

	if (comma)
		*comma = '.';
	*number = strtod(copy, &end);
	return end != copy && only_blanks(end) && isfinite(*number);
}

bool text_to_integer(const char *text, long long *integer)
{
	char *end;

	errno = 0;
	*integer = strtoll(text, &end, 10);
	return errno == 0 && end != text && only_blanks(end);
}

char *text_next_word(char **cursor)
{
	char *word = *cursor + strspn(*cursor, "," BLANKS);
	char *end = word + strcspn(word, "," BLANKS);

	*cursor = *end ? end + 1 : end;
	*end = '\0';
	return *word ? word : NULL;
}

char *text_next_line(char **cursor)
{
	char *line = *cursor;
	char *end = line + strcspn(line, "\r\n");

	*cursor = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
	*end = '\0';
	return line;
}

/* Returns the Levenshtein distance, without regard to case. */
static size_t edit_distance(const char *a, const char *b)
{
	const size_t length = strnlen(b, MAX_NAME_BYTES);
	size_t row[MAX_NAME_BYTES + 1] = { 0 };

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; a[i] && i < MAX_NAME_BYTES; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < length; j++) {
			const bool same =
				tolower((unsigned char)a[i]) == tolower((unsigned char)b[j]);
			const size_t replaced = diagonal + !same;
			const size_t shifted = MIN(row[j], row[j + 1]) + 1;

			diagonal = row[j + 1];
			row[j + 1] = MIN(replaced, shifted);
		}
	}
	return row[length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	const size_t length = strlen(suggestion->typed);
	const size_t distance = edit_distance(suggestion->typed, candidate);
	const bool close = distance <= 1 + length / 3 ||
			   (length >= 3 && strcasestr(candidate, suggestion->typed));

	if (close && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}

int suggestion_fail(const struct suggestion *suggestion, const char *kind, struct error *err)
{
	if (!suggestion->best)
		return error_set(err, -EINVAL, "unknown %s '%.96s'", kind, suggestion->typed);
	return error_set(err, -EINVAL, "unknown %s '%.96s'; did you mean '%s'?", kind,
			 suggestion->typed, suggestion->best);
}
