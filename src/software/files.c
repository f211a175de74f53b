/* Matches the names of mapped files, and finds the executable among them. */
#include "files.h"

#include <limits.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/proc/task.h"

software_mask files_match(const struct software_list *known, const struct mapping *mapping)
{
	const char *slash = strrchr(mapping->path, '/');
	char name[NAME_MAX + 1];

	if (!mapping_is_file_code(mapping))
		return 0;
	text_copy(name, sizeof(name), slash ? slash + 1 : "");
	/* An upgrade leaves a running program with the files that it replaced. */
	name[strlen(name) - (strstr(name, " (deleted)") ? strlen(" (deleted)") : 0)] = '\0';
	return software_list_match(known, SOFTWARE_FILES, name);
}

/* If /proc does not name the executable, it is taken to be the lowest code, as it usually is. */
const struct mapping *files_find_executable(const struct maps *maps, pid_t tid)
{
	const struct mapping *lowest = NULL;
	char path[PATH_MAX];
	const bool named = task_readlink(path, sizeof(path), tid, "exe") > 0;

	for (size_t i = 0; i < maps->count; i++) {
		const struct mapping *mapping = &maps->list[i];

		if (!mapping_is_file_code(mapping))
			continue;
		if (named && strcmp(mapping->path, path) == 0)
			return mapping;
		lowest = lowest ? lowest : mapping;
	}
	return lowest;
}
