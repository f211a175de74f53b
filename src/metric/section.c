/* Checks and merges the INI sections that hold the catalog's definitions. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "definitions.h"

#define MAX_KEYS 512
#define KEY_LIST_BYTES 256

static bool holds_prose(const char *key)
{
	static const char *const keys[] = { "title",  "help", "label",	  "text",
					    "reason", "name", "singular", "plural" };

	return names_index(keys, ARRAY_LENGTH(keys), key) != NAME_NONE;
}

static bool is_definition(const struct ini_section *section)
{
	static const char *const others[] = { "options", "theme", "palette" };

	return section->entries &&
	       names_index(others, ARRAY_LENGTH(others), section->kind) == NAME_NONE;
}

/* Returns `text` itself if it is printable ASCII, and otherwise a cleaned copy in `arena`. */
static const char *clean(struct arena *arena, const char *text)
{
	const char *end = text;

	while (*end >= ' ' && *end <= '~')
		end++;
	if (!*end)
		return text;

	char *plain = ini_plain_blanks(xstrdup(text));

	text = text_clean_in(arena, plain, INI_MAX_VALUE);
	free(plain);
	return text;
}

static int import_entry(struct ini_section *copy, struct arena *arena,
			const struct ini_entry *entry, size_t position, struct error *err)
{
	const char *value = holds_prose(entry->key) ? entry->prose : entry->value;

	if (ini_find(copy, entry->key))
		return error_set(err, -EINVAL, "'%s' is set twice", entry->key);
	if (position == MAX_KEYS)
		return error_set(err, -E2BIG, "a section is limited to %d keys", MAX_KEYS);
	ini_add_entry(copy, arena, clean(arena, entry->key), clean(arena, value), entry->line);
	return 0;
}

int sections_import(struct arena *arena, const struct ini_file *file,
		    const struct ini_section **sections, struct error *err)
{
	struct ini_file imported = { .path = arena_strdup(arena, clean(arena, file->path)) };

	for (const struct ini_section *section = file->sections; section; section = section->next) {
		if (!is_definition(section))
			continue;

		struct ini_section *copy =
			ini_add_section(&imported, arena, clean(arena, section->kind),
					clean(arena, section->name), section->line);
		size_t position = 0;

		for (const struct ini_entry *entry = section->entries; entry; entry = entry->next)
			if (import_entry(copy, arena, entry, position++, err) < 0)
				return ini_blame(entry, err);
	}
	*sections = imported.sections;
	return 0;
}

static void add_copy(struct ini_section *section, struct arena *arena,
		     const struct ini_entry *entry)
{
	ini_add_entry(section, arena, entry->key, entry->value, entry->line)->path = entry->path;
}

const struct ini_section *section_over(struct arena *arena, const struct ini_section *over,
				       const struct ini_section *under)
{
	struct ini_section *merged = arena_copy(arena, over, sizeof(*over));

	merged->entries = merged->last_entry = NULL;
	for (const struct ini_entry *old = under->entries; old; old = old->next) {
		const struct ini_entry *newer = ini_find(over, old->key);

		add_copy(merged, arena, newer ? newer : old);
	}
	for (const struct ini_entry *added = over->entries; added; added = added->next)
		if (!ini_find(under, added->key))
			add_copy(merged, arena, added);
	return merged;
}

int section_fail(const struct ini_section *section, const char *key, struct error *err, int code,
		 const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(err->message, sizeof(err->message), format, arguments);
	va_end(arguments);
	err->code = code;
	return key ? ini_blame(ini_find(section, key), err) : ini_blame_section(section, err);
}

int name_refuse_taken(const char *name, struct error *err)
{
	return error_set(err, -EEXIST, "the name '%s' is taken", name);
}

int name_check(const char *name, const char *kind, const struct name_list *taken, struct error *err)
{
	const char *end = name;

	while (isalnum((unsigned char)*end) || *end == '_')
		end++;
	if (*end || !isalpha((unsigned char)*name))
		return error_set(
			err, -EINVAL,
			"this %s needs a name of letters, digits and '_', with a letter first",
			kind);
	return name_list_index(taken, name) == NAME_NONE ? 0 : name_refuse_taken(name, err);
}

int section_check(const struct ini_section *section, const struct name_list *taken,
		  const char *required, const char *optional, struct error *err)
{
	char text[KEY_LIST_BYTES], *cursor = text;
	const char *keys[KEY_LIST_BYTES / 2];
	size_t count = 0;

	if (taken && name_check(section->name, section->kind, taken, err) < 0)
		return ini_blame_section(section, err);
	snprintf(text, sizeof(text), "%s %s", required, optional);
	while ((keys[count] = text_next_word(&cursor)))
		count++;
	for (const struct ini_entry *entry = section->entries; entry; entry = entry->next)
		if (names_find(keys, count, entry->key, "key", err) == NAME_NONE)
			return ini_blame(entry, err);
	for (size_t i = 0; i < count && keys[i] < text + strlen(required); i++)
		if (!*ini_get(section, keys[i], ""))
			return section_fail(section, NULL, err, -EINVAL, "this %s needs '%s'",
					    section->kind, keys[i]);
	return 0;
}

int section_check_length(const struct ini_section *section, const char *key, size_t max_bytes,
			 struct error *err)
{
	if (strlen(ini_get(section, key, "")) <= max_bytes)
		return 0;
	return section_fail(section, key, err, -E2BIG, "a %s is limited to %zu bytes", key,
			    max_bytes);
}

int section_integer(const struct ini_section *section, const char *key, int min, int max,
		    int *result, struct error *err)
{
	const struct ini_entry *entry = ini_find(section, key);
	long long integer;

	if (!entry)
		return 0;
	if (!text_to_integer(entry->value, &integer) || integer < min || integer > max)
		return section_fail(section, key, err, -EINVAL,
				    "%s must be a whole number from %d to %d", key, min, max);
	*result = (int)integer;
	return 0;
}

int section_choice(const struct ini_section *section, const char *key, const char *const *choices,
		   size_t count, size_t *result, struct error *err)
{
	const struct ini_entry *entry = ini_find(section, key);

	if (entry && (*result = names_find(choices, count, entry->value, key, err)) == NAME_NONE)
		return ini_blame(entry, err);
	return 0;
}

int section_flag(const struct ini_section *section, const char *key, bool *result,
		 struct error *err)
{
	const struct ini_entry *entry = ini_find(section, key);

	if (!entry || ini_to_boolean(entry->value, result))
		return 0;
	return section_fail(section, key, err, -EINVAL, "%s must be yes or no", key);
}

const char *section_unescape(struct arena *arena, const char *text)
{
	if (!text || !strchr(text, '\\'))
		return text;

	char *plain = arena_alloc(arena, strlen(text) + 1);

	for (char *end = plain; *text; text++) {
		text += text[0] == '\\' && text[1];
		*end++ = *text;
	}
	return plain;
}
