/* Loads the sections of data/programs.ini, and matches names with their patterns. */
#include "stalltop/software/known.h"

#include <errno.h>
#include <string.h>

#include "stalltop/base/text.h"

static const char *const key_names[SOFTWARE_KEY_COUNT] = {
	[SOFTWARE_FILES] = "files",
	[SOFTWARE_SECTIONS] = "sections",
	[SOFTWARE_EXPORTS] = "exports",
	[SOFTWARE_NAMES] = "names",
	[SOFTWARE_THREADS] = "threads",
	[SOFTWARE_GC_THREADS] = "gc_threads",
	[SOFTWARE_GC_SHARED_THREADS] = "gc_shared_threads",
	[SOFTWARE_GC_FUNCTIONS] = "gc_functions",
};

/* Cuts `text` in place. Returns false if no name is left. A `*` within the name stands for
 * itself, as in Go's "runtime.(*gcWork).put". */
static bool parse_pattern(char *text, struct name_pattern *pattern)
{
	size_t length = strlen(text += strspn(text, " "));

	while (length > 0 && text[length - 1] == ' ')
		length--;
	pattern->open_end = length > 0 && text[length - 1] == '*';
	text[length - pattern->open_end] = '\0';
	pattern->open_start = text[0] == '*';
	pattern->text = text + pattern->open_start;
	pattern->length = strlen(pattern->text);
	return pattern->length > 0;
}

/* Only commas separate patterns, since the name of a thread can have blanks. */
static int load_patterns(struct name_patterns *patterns, const struct ini_entry *entry,
			 struct arena *arena, struct error *err)
{
	char *cursor = arena_copy(arena, entry->value, strlen(entry->value) + 1);
	size_t count = 1;

	if (patterns->count > 0)
		return error_set(err, -EINVAL, "%s is given twice", entry->key);
	for (const char *at = cursor; (at = strchr(at, ',')); at++)
		count++;
	patterns->list = arena_alloc(arena, count * sizeof(*patterns->list));
	while (cursor)
		if (!parse_pattern(strsep(&cursor, ","), &patterns->list[patterns->count++]))
			return error_set(err, -EINVAL, "item %zu of %s has no name",
					 patterns->count, entry->key);
	return 0;
}

/* Returns the count if none has the word. */
static size_t index_of(const struct software_list *known, const char *word)
{
	size_t index = 0;

	while (index < known->count && strcmp(known->list[index].word, word) != 0)
		index++;
	return index;
}

static int load_entry(struct software_list *known, const struct ini_entry *entry,
		      struct arena *arena, struct error *err)
{
	struct known_software *software = &known->list[known->count];
	struct suggestion suggestion = { .typed = entry->key };

	for (enum software_key key = 0; key < SOFTWARE_KEY_COUNT; key++) {
		if (ini_same_key(entry->key, key_names[key]))
			return load_patterns(&software->patterns[key], entry, arena, err);
		suggestion_offer(&suggestion, key_names[key]);
	}
	if (!ini_same_key(entry->key, "unless"))
		return suggestion_fail(&suggestion, "key", err);
	for (const char *const *word = ini_words(arena, entry); *word; word++) {
		if (index_of(known, *word) == known->count)
			return error_set(err, -EINVAL, "no earlier section is [software %s]",
					 *word);
		software->unless |= (software_mask)1 << index_of(known, *word);
	}
	return 0;
}

static int check_heading(const struct software_list *known, const struct ini_section *section,
			 struct error *err)
{
	if (strcmp(section->kind, "software") != 0 || !section->name[0] ||
	    strchr(section->name, ' '))
		return error_set(err, -EINVAL, "a section must be [software WORD]");
	if (index_of(known, section->name) < known->count)
		return error_set(err, -EINVAL, "[software %s] is given twice", section->name);
	if (known->count == MAX_KNOWN_SOFTWARE)
		return error_set(err, -EINVAL, "at most %d kinds of software can be known",
				 MAX_KNOWN_SOFTWARE);
	return 0;
}

int software_list_load(struct software_list *known, const struct ini_file *file,
		       struct arena *arena, struct error *err)
{
	for (const struct ini_section *section = file->sections; section; section = section->next) {
		if (check_heading(known, section, err) < 0)
			return ini_blame_section(section, err);
		for (const struct ini_entry *entry = section->entries; entry; entry = entry->next)
			if (load_entry(known, entry, arena, err) < 0)
				return ini_blame(entry, err);
		known->list[known->count++].word = arena_strdup(arena, section->name);
	}
	return 0;
}

/* fnmatch() would take a second over the symbols of a large program. */
static bool pattern_matches(const struct name_pattern *pattern, const char *name)
{
	if (!pattern->open_start)
		return name[0] == pattern->text[0] &&
		       strncmp(name, pattern->text, pattern->length + !pattern->open_end) == 0;
	if (pattern->open_end)
		return strstr(name, pattern->text);

	const size_t length = strlen(name);

	return length >= pattern->length &&
	       strcmp(name + length - pattern->length, pattern->text) == 0;
}

bool known_software_matches(const struct known_software *software, enum software_key key,
			    const char *name)
{
	const struct name_patterns *patterns = &software->patterns[key];

	for (size_t i = 0; i < patterns->count; i++)
		if (pattern_matches(&patterns->list[i], name))
			return true;
	return false;
}

software_mask software_list_having(const struct software_list *known, enum software_key key)
{
	software_mask mask = 0;

	for (size_t i = 0; i < known->count; i++)
		mask |= (software_mask)(known->list[i].patterns[key].count > 0) << i;
	return mask;
}

software_mask software_list_match(const struct software_list *known, enum software_key key,
				  const char *name)
{
	software_mask mask = 0;

	for (size_t i = 0; i < known->count; i++)
		mask |= (software_mask)known_software_matches(&known->list[i], key, name) << i;
	return mask;
}

const char *software_list_words(const struct software_list *known, software_mask mask,
				struct arena *arena)
{
	const char *words = NULL;

	for (size_t i = 0; i < known->count; i++)
		if (mask >> i & 1)
			words = words ? arena_printf(arena, "%s %s", words, known->list[i].word)
				      : arena_strdup(arena, known->list[i].word);
	return words;
}
