/* Tells which of the settings of data/settings.ini are in force for a process. Its arguments and
 * its environment may hold secrets, so only a bit for each known setting leaves this module. */
#ifndef STALLTOP_SOFTWARE_SETTINGS_H
#define STALLTOP_SOFTWARE_SETTINGS_H

#include <stdint.h>
#include <sys/types.h>

#include "stalltop/base/ini.h"

#define MAX_KNOWN_SETTINGS 64

enum setting_source {
	SETTING_ARGUMENTS,
	SETTING_VARIABLES,
	SETTING_STATUS,
	SETTING_LINES, /* Of `file`. */
	SETTING_SOURCE_COUNT
};

/* Starts zeroed. */
struct setting_list {
	struct known_setting {
		const char *word, *file;
		const char *software; /* If not NULL, it means nothing to any other. */
		/* For fnmatch(). Each list ends with NULL, or is NULL. */
		const char *const *patterns[SETTING_SOURCE_COUNT];
	} list[MAX_KNOWN_SETTINGS];
	size_t count;
};

struct found_settings {
	uint64_t mask; /* A bit for each index in the list. */
	bool complete; /* All of the environment and of the arguments could be read. */
};

/* Fills the list, whose strings live in `arena`. An error starts with "path:line: ". */
int setting_list_load(struct setting_list *known, const struct ini_file *file, struct arena *arena,
		      struct error *err);

/* Any thread may call it. It can block. */
struct found_settings settings_find(pid_t pid);

/* Returns the words with spaces between them, and "known" if the reading was complete. Returns NULL
 * if there are none. `software` has the process's words, or is NULL. */
const char *settings_words(struct found_settings found, const char *software, struct arena *arena);

#endif
