#include "stalltop/task_stat.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/file.h"
#include "stalltop/text.h"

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
