#include "stalltop/proc/descendants.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "stalltop/base/memory.h"
#include "stalltop/proc/file.h"

static void list_children(struct ids *processes, pid_t pid, pid_t tid)
{
	char *path = xasprintf("/proc/%d/task/%d/children", (int)pid, (int)tid);
	char *text = file_read_all(path);
	char *cursor = text;

	for (long child; (child = strtol(cursor, &cursor, 10)) > 0;)
		if (child != getpid())
			*ARRAY_PUSH(processes->list, processes->count) = (pid_t)child;
	free(text);
	free(path);
}

static void list_threads(struct ids *threads, struct ids *processes, pid_t pid)
{
	char *path = xasprintf("/proc/%d/task", (int)pid);
	DIR *directory = opendir(path);

	free(path);
	if (!directory) {
		/* /proc may be hiding it. The kernel will say so, or that there is none. */
		*ARRAY_PUSH(threads->list, threads->count) = pid;
		return;
	}
	for (const struct dirent *entry; (entry = readdir(directory));) {
		const pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (tid > 0) {
			*ARRAY_PUSH(threads->list, threads->count) = tid;
			list_children(processes, pid, tid);
		}
	}
	closedir(directory);
}

struct descendants descendants_list(pid_t pid)
{
	struct descendants family = { 0 };

	list_threads(&family.threads, &family.descendants, pid);
	family.own_threads = family.threads.count;
	for (size_t i = 0; i < family.descendants.count; i++)
		list_threads(&family.threads, &family.descendants, family.descendants.list[i]);
	return family;
}

void descendants_release(struct descendants *family)
{
	free(family->threads.list);
	free(family->descendants.list);
}
