/* Matches a process's files, its executable's sections and exports, and its names. */
#include "stalltop/software/identify.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "files.h"
#include "stalltop/base/embedded.h"
#include "stalltop/proc/task.h"
#include "stalltop/symbols/search.h"

/* A runtime starts its own threads first. */
#define MAX_THREADS_READ 512

/* PF_KTHREAD, and the column of "stat" that has it. */
#define KERNEL_THREAD_FLAG 0x00200000
#define FLAGS_FIELD 9

static struct software_list known;

/* A unit test holds the file to be free of errors. */
static void load_known(void)
{
	static struct arena arena;
	struct ini_file file;
	struct error err;

	if (ini_parse_embedded(&file, &arena, SOFTWARE_LIST_PATH, &err) == 0)
		software_list_load(&known, &file, &arena, &err);
}

const struct software_list *software_known(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_known);
	return &known;
}

static uint64_t match_content(const void *context, enum name_kind kind, const char *name)
{
	return software_list_match(
		context, kind == NAME_OF_SECTION ? SOFTWARE_SECTIONS : SOFTWARE_EXPORTS, name);
}

static struct software identify_by_files(const struct maps *maps)
{
	const struct symbol_search search = { .match = match_content, .context = &known };
	const pid_t tid = task_live_thread(maps->pid);
	const struct mapping *executable = files_find_executable(maps, tid);
	struct software software = { 0 };

	for (size_t i = 0; i < maps->count; i++)
		software.mask |= files_match(&known, &maps->list[i]);
	if (executable) {
		const struct symbol_matches matches = symbol_search_run(&search, executable, tid);

		software.mask |= matches.bits;
		if (matches.quality != QUALITY_UNSUPPORTED)
			software.quality = matches.quality;
		free(matches.ranges);
	}
	return software;
}

/* Returns the first of `wanted` whose threads the process has, or 0. */
static software_mask match_threads(pid_t pid, software_mask wanted)
{
	software_mask found = 0;
	size_t count;
	pid_t *tids = task_list_threads(pid, &count);
	char name[64];

	for (size_t i = 0; i < count && i < MAX_THREADS_READ && !found; i++)
		if (task_read(name, sizeof(name), pid, tids[i], "comm") > 0)
			found = software_list_match(&known, SOFTWARE_THREADS, name) & wanted;
	free(tids);
	return found;
}

/* A process has no mappings if they may not be read, if it has exited, or if it is the kernel's. */
static struct software identify_by_names(pid_t pid)
{
	struct task_stat stat;
	char link[8];

	if (!task_stat_read(&stat, pid, 0))
		return (struct software){ .quality = QUALITY_TOO_FEW };
	if (stat.field[FLAGS_FIELD] & KERNEL_THREAD_FLAG)
		return (struct software){ .quality = QUALITY_MEASURED };
	/* Whoever may not read the mappings may not follow this link either. */
	if (stat.state == 'Z' || task_readlink(link, sizeof(link), pid, "exe") != -EACCES)
		return (struct software){ .quality = QUALITY_TOO_FEW };

	const software_mask threads = match_threads(pid, ~(software_mask)0);

	return (struct software){ QUALITY_DENIED,
				  software_list_match(&known, SOFTWARE_NAMES, stat.name) | threads,
				  threads };
}

struct software software_identify(struct maps *maps)
{
	software_known();
	if (maps->count == 0)
		maps_read_if_due(maps);
	if (maps->count == 0)
		return identify_by_names(maps->pid);

	struct software software = identify_by_files(maps);

	for (size_t i = 0; i < known.count; i++) {
		const software_mask bit = (software_mask)1 << i;

		if (software.mask & known.list[i].unless)
			software.mask &= ~bit;
		if (software.mask & bit && known.list[i].patterns[SOFTWARE_THREADS].count > 0)
			software.named_threads |= match_threads(maps->pid, bit);
	}
	return software;
}
