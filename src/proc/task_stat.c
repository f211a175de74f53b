/* Parses a task's stat file, and finds the threads and processes that go with a task. */
#include "stalltop/proc/task_stat.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/proc/task.h"

bool task_stat_read(struct task_stat *stat, pid_t pid, pid_t tid)
{
	char text[1024];

	if (task_read(text, sizeof(text), pid, tid, "stat") <= 0)
		return false;

	/* The name can hold brackets and blanks of its own. */
	const char *name = strchr(text, '(');
	char *cursor = strrchr(text, ')');

	if (!name || !cursor || strlen(cursor) <= strlen(") R"))
		return false;
	*cursor = '\0';
	text_copy(stat->name, sizeof(stat->name), name + 1);
	stat->state = cursor[2];
	cursor += strlen(") R");
	for (int i = STAT_STATE + 1; i <= STAT_LAST_CPU; i++)
		stat->field[i] = strtoll(cursor, &cursor, 10);
	return true;
}

static bool is_zombie(pid_t tid)
{
	struct task_stat stat;

	return task_stat_read(&stat, tid, tid) && stat.state == 'Z';
}

pid_t task_live_thread(pid_t pid)
{
	size_t count = 0;
	pid_t *tids = is_zombie(pid) ? task_list_threads(pid, &count) : NULL;
	pid_t live = pid;

	for (size_t i = 0; i < count && live == pid; i++)
		if (!is_zombie(tids[i]))
			live = tids[i];
	free(tids);
	return live;
}

pid_t task_process_of(pid_t tid)
{
	uint64_t pid;

	return task_read_number(tid, 0, "status", "Tgid", &pid) == 0 ? (pid_t)pid : tid;
}
