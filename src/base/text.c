/* Cleans and measures untrusted text. */
#include "stalltop/base/text.h"

#include <langinfo.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* One character, or one byte that is part of none. */
struct character {
	uint32_t code;
	size_t bytes;
	bool valid;
};

/* By hand, because mbrtowc() follows the locale and JSON has to be UTF-8 in all of them. */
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

/* -1 if the terminal cannot be trusted to show it. */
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
