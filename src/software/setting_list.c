/* Loads the sections of data/settings.ini. */
#include <errno.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/software/settings.h"

static int load_entry(struct known_setting *setting, const struct ini_entry *entry,
		      struct arena *arena, struct error *err)
{
	static const char *const keys[SETTING_SOURCE_COUNT] = {
		[SETTING_ARGUMENTS] = "arguments",
		[SETTING_VARIABLES] = "variables",
		[SETTING_STATUS] = "status",
		[SETTING_LINES] = "lines",
	};
	struct suggestion suggestion = { .typed = entry->key };

	for (enum setting_source source = 0; source < SETTING_SOURCE_COUNT; source++) {
		if (ini_same_key(entry->key, keys[source])) {
			setting->patterns[source] = ini_words(arena, entry);
			return 0;
		}
		suggestion_offer(&suggestion, keys[source]);
	}
	if (ini_same_key(entry->key, "file"))
		setting->file = entry->value;
	else if (ini_same_key(entry->key, "software"))
		setting->software = entry->value;
	else
		return suggestion_fail(&suggestion, "key", err);
	return 0;
}

static int check_section(const struct setting_list *known, const struct ini_section *section,
			 struct error *err)
{
	if (strcmp(section->kind, "setting") != 0 || !section->name[0] ||
	    strchr(section->name, ' '))
		return error_set(err, -EINVAL, "a section must be [setting WORD]");
	if (!ini_find(section, "file") != !ini_find(section, "lines"))
		return error_set(err, -EINVAL, "'file' and 'lines' need each other");
	if (known->count == MAX_KNOWN_SETTINGS)
		return error_set(err, -EINVAL, "at most %d settings can be known",
				 MAX_KNOWN_SETTINGS);
	return 0;
}

int setting_list_load(struct setting_list *known, const struct ini_file *file, struct arena *arena,
		      struct error *err)
{
	for (const struct ini_section *section = file->sections; section; section = section->next) {
		if (check_section(known, section, err) < 0)
			return ini_blame_section(section, err);
		for (const struct ini_entry *entry = section->entries; entry; entry = entry->next)
			if (load_entry(&known->list[known->count], entry, arena, err) < 0)
				return ini_blame(entry, err);
		known->list[known->count++].word = section->name;
	}
	return 0;
}
