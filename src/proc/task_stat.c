#include "stalltop/proc/task_stat.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/proc/file.h"

bool task_stat_read(struct task_stat *stat, pid_t pid, pid_t tid)
{
	char text[1024];
	const int length = tid ? file_read(text, sizeof(text), "/proc/%d/task/%d/stat", pid, tid)
			       : file_read(text, sizeof(text), "/proc/%d/stat", pid);

	if (length <= 0)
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
	char path[32];
	pid_t live = pid;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);

	DIR *directory = is_zombie(pid) ? opendir(path) : NULL;

	if (!directory)
		return pid;
	for (const struct dirent *entry; live == pid && (entry = readdir(directory));) {
		const pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (tid > 0 && !is_zombie(tid))
			live = tid;
	}
	closedir(directory);
	return live;
}

pid_t task_process_of(pid_t tid)
{
	char text[512];

	file_read(text, sizeof(text), "/proc/%d/status", tid);

	const char *value = file_find_value(text, "Tgid");

	return value ? (pid_t)strtol(value, NULL, 10) : tid;
}
