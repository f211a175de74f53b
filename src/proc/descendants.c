/* Lists the descendants of a process from the children files of its threads. */
#include "stalltop/proc/descendants.h"

#include <stdlib.h>
#include <unistd.h>

#include "stalltop/base/memory.h"
#include "stalltop/proc/io.h"
#include "stalltop/proc/task.h"

static void list_children(struct ids *processes, pid_t pid, pid_t tid)
{
	char *path = xasprintf("/proc/%d/task/%d/children", (int)pid, (int)tid);
	char *text = io_read_all(path);
	char *cursor = text;

	for (long child; (child = strtol(cursor, &cursor, 10)) > 0;)
		if (child != getpid())
			*ARRAY_PUSH(processes->list, processes->count) = (pid_t)child;
	free(text);
	free(path);
}

static void list_threads(struct ids *threads, struct ids *processes, pid_t pid)
{
	size_t count;
	pid_t *tids = task_list_threads(pid, &count);

	/* /proc may be hiding the process, so it is left to the caller to find out. */
	if (count == 0)
		*ARRAY_PUSH(threads->list, threads->count) = pid;
	for (size_t i = 0; i < count; i++) {
		*ARRAY_PUSH(threads->list, threads->count) = tids[i];
		list_children(processes, pid, tids[i]);
	}
	free(tids);
}

struct descendants descendants_list(pid_t pid)
{
	struct descendants tree = { 0 };

	list_threads(&tree.threads, &tree.processes, pid);
	tree.own_threads = tree.threads.count;
	for (size_t i = 0; i < tree.processes.count; i++)
		list_threads(&tree.threads, &tree.processes, tree.processes.list[i]);
	return tree;
}

void descendants_release(struct descendants *tree)
{
	free(tree->threads.list);
	free(tree->processes.list);
}
