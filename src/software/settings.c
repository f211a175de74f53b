/* Matches the patterns of data/settings.ini with the files of a process. */
#include "stalltop/software/settings.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/embedded.h"
#include "stalltop/proc/file.h"
#include "stalltop/proc/task.h"

/* A JVM's class path can be this long. The limit also bounds the cost of matching. */
#define MAX_FILE_BYTES (128 * KIB)

static struct setting_list builtin;

/* A unit test holds the file to be free of errors. */
static void load_builtin(void)
{
	static struct arena arena;
	struct ini_file file;
	struct error err;

	if (ini_parse_embedded(&file, &arena, SETTING_LIST_PATH, &err) == 0)
		setting_list_load(&builtin, &file, &arena, &err);
}

static bool matches(const char *const *patterns, const char *text)
{
	for (; patterns && *patterns; patterns++)
		if (fnmatch(*patterns, text, 0) == 0)
			return true;
	return false;
}

static uint64_t match_entry(enum setting_source source, const char *entry)
{
	uint64_t mask = 0;

	for (size_t i = 0; i < builtin.count; i++)
		mask |= (uint64_t)matches(builtin.list[i].patterns[source], entry) << i;
	return mask;
}

/* Cuts `text` in place. */
static uint64_t match_parts(enum setting_source source, char *text, const char *separators)
{
	uint64_t mask = 0;

	while (text)
		mask |= match_entry(source, strsep(&text, separators));
	return mask;
}

/* Runtimes take more arguments from variables such as JAVA_TOOL_OPTIONS and NODE_OPTIONS. */
static uint64_t match_variable(char *variable)
{
	static const char ending[] = "_OPTIONS=";
	const uint64_t mask = match_entry(SETTING_VARIABLES, variable);
	char *name_end = strstr(variable, ending);

	if (!name_end || strchr(variable, '=') < name_end)
		return mask;
	return mask | match_parts(SETTING_ARGUMENTS, name_end + strlen(ending), " \t\n\"'");
}

static uint64_t match_argument(char *argument)
{
	return match_parts(SETTING_ARGUMENTS, argument, " ");
}

/* Matches each entry of a file that has a NUL after each. An entry without `required` has been
 * overwritten. */
static void match_entries(struct found_settings *found, char *text, pid_t tid, const char *name,
			  uint64_t (*match)(char *entry), const char *required)
{
	const int length = task_read(text, MAX_FILE_BYTES, tid, 0, name);

	found->complete &= length >= 0 && (size_t)length + 2 < MAX_FILE_BYTES;
	for (char *entry = text, *next; length > 0 && entry < text + length; entry = next) {
		next = entry + strlen(entry) + 1;
		/* A server that sets its title leaves thousands of empty entries. */
		found->complete &= strstr(entry, required) != NULL;
		if (*entry)
			found->mask |= match(entry);
	}
}

static bool file_matches(const struct known_setting *setting, char *text)
{
	if (!setting->file || file_read(text, MAX_FILE_BYTES, "%s", setting->file) < 0)
		return false;
	while (text)
		if (matches(setting->patterns[SETTING_LINES], strsep(&text, "\n")))
			return true;
	return false;
}

struct found_settings settings_find(pid_t pid)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const pid_t tid = task_live_thread(pid);
	struct found_settings found = { .complete = true };
	char *text = xcalloc(MAX_FILE_BYTES, 1);

	pthread_once(&once, load_builtin);
	match_entries(&found, text, tid, "environ", match_variable, "=");
	match_entries(&found, text, tid, "cmdline", match_argument, "");
	if (task_read(text, MAX_FILE_BYTES, tid, 0, "status") > 0)
		found.mask |= match_parts(SETTING_STATUS, text, "\n");
	for (size_t i = 0; i < builtin.count; i++)
		found.mask |= (uint64_t)file_matches(&builtin.list[i], text) << i;
	free(text);
	return found;
}

/* Every program inherits a variable such as NODE_OPTIONS, and many have an option -u. */
static bool is_meant_for(const struct known_setting *setting, const char *software,
			 struct arena *arena)
{
	return !setting->software ||
	       (software && strstr(arena_printf(arena, " %s ", software),
				   arena_printf(arena, " %s ", setting->software)));
}

const char *settings_words(struct found_settings found, const char *software, struct arena *arena)
{
	const char *words = found.complete ? "known" : NULL;

	for (size_t i = 0; found.mask && i < builtin.count; i++)
		if (found.mask >> i & 1 && is_meant_for(&builtin.list[i], software, arena))
			words = words ? arena_printf(arena, "%s %s", words, builtin.list[i].word)
				      : builtin.list[i].word;
	return words;
}
