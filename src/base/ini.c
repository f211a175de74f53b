/* Builds and queries the tree of an INI file. */
#include "stalltop/base/ini.h"

#include <ctype.h>
#include <string.h>

#include "stalltop/base/text.h"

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
	char *cursor = ini_plain_blanks(memcpy(arena_alloc(arena, size), entry->value, size));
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
	const size_t length = strlen(folder);

	if (!slash || (size_t)(slash - path) < length)
		return NULL;

	const char *start = slash - length;
	const bool whole = start == path || start[-1] == '/';

	return whole && strncmp(start, folder, length) == 0 ? slash + 1 : NULL;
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
