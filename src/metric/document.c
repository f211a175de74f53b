#include "document.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "names.h"
#include "stalltop/base/inifile.h"

#define MAX_KEYS 512

struct builder {
	struct arena *arena;
	const char *path;
	struct section *first, *last;
	struct setting **tail;
	size_t key_count;
	bool untrusted;
};

static const char *keep_text(const struct builder *builder, const char *text)
{
	if (!builder->untrusted)
		return arena_strdup(builder->arena, text);

	char *clean = text_clean(text, INIFILE_MAX_VALUE);

	text = arena_strdup(builder->arena, clean);
	free(clean);
	return text;
}

static bool holds_prose(const char *key)
{
	static const char *const keys[] = { "title",  "help", "label",	  "text",
					    "reason", "name", "singular", "plural" };

	return names_index(keys, ARRAY_LENGTH(keys), key) != NAME_NONE;
}

/* Quotes and '#' are part of prose, unless one pair of quotes holds all but a comment. */
static const char *keep_prose(const struct builder *builder, const char *text)
{
	const char *close = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;

	if (!builder->untrusted || !close || (close[1] && close[1 + strspn(close + 1, " ")] != '#'))
		return keep_text(builder, text);

	char *inside = xasprintf("%.*s", (int)(close - text - 1), text + 1);

	text = keep_text(builder, inside);
	free(inside);
	return text;
}

static bool is_foreign(const char *kind)
{
	return strcmp(kind, "options") == 0 || strcmp(kind, "theme") == 0 ||
	       strcmp(kind, "palette") == 0;
}

static void start_section(struct builder *builder, const struct inifile_entry *entry)
{
	struct section *section = arena_alloc(builder->arena, sizeof(*section));

	section->kind = keep_text(builder, entry->kind);
	section->name = keep_text(builder, entry->name);
	section->path = builder->path;
	section->line = entry->section_line;
	if (builder->last)
		builder->last->next = section;
	else
		builder->first = section;
	builder->last = section;
	builder->tail = &section->settings;
	builder->key_count = 0;
}

static int add_entry(void *context, const struct inifile_entry *entry, struct error *err)
{
	struct builder *builder = context;

	if (builder->untrusted && is_foreign(entry->kind))
		return 0;
	if (!builder->last || builder->last->line != entry->section_line)
		start_section(builder, entry);
	if (section_setting(builder->last, entry->key))
		return error_set(err, -EINVAL, "'%s' is set twice", entry->key);
	if (builder->key_count++ == MAX_KEYS)
		return error_set(err, -E2BIG, "a section is limited to %d keys", MAX_KEYS);

	struct setting *setting = arena_alloc(builder->arena, sizeof(*setting));
	const bool verbatim = !builder->untrusted || holds_prose(entry->key);

	setting->key = keep_text(builder, entry->key);
	setting->value =
		verbatim ? keep_prose(builder, entry->value) : keep_text(builder, entry->bare);
	setting->path = builder->path;
	setting->line = entry->line;
	*builder->tail = setting;
	builder->tail = &setting->next;
	return 0;
}

static int parse(struct builder builder, const struct embedded_file *file,
		 const struct section **sections, struct error *err)
{
	builder.path = keep_text(&builder, file->path);

	const int result = inifile_parse(builder.path, file->text, add_entry, &builder, err);

	*sections = builder.first;
	return result;
}

int document_parse(struct arena *arena, const struct embedded_file *file,
		   const struct section **sections, struct error *err)
{
	return parse((struct builder){ .arena = arena }, file, sections, err);
}

int document_parse_untrusted(struct arena *arena, const struct embedded_file *file,
			     const struct section **sections, struct error *err)
{
	return parse((struct builder){ .arena = arena, .untrusted = true }, file, sections, err);
}

static struct setting **append(struct arena *arena, struct setting **tail,
			       const struct setting *setting)
{
	*tail = memcpy(arena_alloc(arena, sizeof(*setting)), setting, sizeof(*setting));
	(*tail)->next = NULL;
	return &(*tail)->next;
}

const struct section *section_over(struct arena *arena, const struct section *over,
				   const struct section *under)
{
	struct section *merged = memcpy(arena_alloc(arena, sizeof(*over)), over, sizeof(*over));
	struct setting **tail = &merged->settings;

	for (const struct setting *old = under->settings; old; old = old->next) {
		const struct setting *newer = section_setting(over, old->key);

		tail = append(arena, tail, newer ? newer : old);
	}
	for (const struct setting *added = over->settings; added; added = added->next)
		if (!section_setting(under, added->key))
			tail = append(arena, tail, added);
	return merged;
}

const struct setting *section_setting(const struct section *section, const char *key)
{
	for (const struct setting *setting = section->settings; setting; setting = setting->next)
		if (strcasecmp(setting->key, key) == 0)
			return setting;
	return NULL;
}

const char *section_text(const struct section *section, const char *key, const char *fallback)
{
	const struct setting *setting = section_setting(section, key);

	return setting ? setting->value : fallback;
}

int section_check(const struct section *section, const char *const *keys, size_t required,
		  struct error *err)
{
	size_t count = 0;

	while (keys[count])
		count++;
	for (const struct setting *setting = section->settings; setting; setting = setting->next)
		if (names_find(keys, count, setting->key, "key", err) == NAME_NONE)
			return setting_blame(setting, err);
	for (size_t i = 0; i < required && i < count; i++) {
		if (!*section_text(section, keys[i], "")) {
			error_set(err, -EINVAL, "this %s needs '%s'", section->kind, keys[i]);
			return section_blame(section, err);
		}
	}
	return 0;
}

int section_integer(const struct section *section, const char *key, int min, int max, int *result,
		    struct error *err)
{
	const struct setting *setting = section_setting(section, key);
	long long integer;

	if (!setting)
		return 0;
	if (!text_to_integer(setting->value, &integer) || integer < min || integer > max) {
		error_set(err, -EINVAL, "%s must be a whole number from %d to %d", key, min, max);
		return setting_blame(setting, err);
	}
	*result = (int)integer;
	return 0;
}

int section_choice(const struct section *section, const char *key, const char *const *choices,
		   size_t count, size_t *result, struct error *err)
{
	const struct setting *setting = section_setting(section, key);

	if (!setting)
		return 0;

	const size_t choice = names_find(choices, count, setting->value, key, err);

	if (choice == NAME_NONE)
		return setting_blame(setting, err);
	*result = choice;
	return 0;
}

int section_flag(const struct section *section, const char *key, bool *result, struct error *err)
{
	static const char *const answers[] = { "no", "yes", "false", "true", "0", "1" };
	size_t answer = *result;

	if (section_choice(section, key, answers, ARRAY_LENGTH(answers), &answer, err) < 0) {
		error_set(err, -EINVAL, "%s must be yes or no", key);
		return setting_blame(section_setting(section, key), err);
	}
	*result = answer % 2;
	return 0;
}

const char *const *setting_words(struct arena *arena, const struct setting *setting)
{
	const size_t size = strlen(setting->value) + 1;
	char *cursor = memcpy(arena_alloc(arena, size), setting->value, size);
	const char **words = arena_alloc(arena, (size / 2 + 1) * sizeof(*words));
	size_t count = 0;

	while ((words[count] = text_next_word(&cursor)))
		count++;
	return words;
}

int section_blame(const struct section *section, struct error *err)
{
	return error_prefix(err, "%s:%d", section->path, section->line);
}

int setting_blame(const struct setting *setting, struct error *err)
{
	return error_prefix(err, "%s:%d", setting->path, setting->line);
}
