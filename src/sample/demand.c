#include "stalltop/demand.h"

#include <string.h>

bool task_filter_equal(const struct task_filter *a, const struct task_filter *b)
{
	return a->pid_count == b->pid_count &&
	       memcmp(a->pids, b->pids, a->pid_count * sizeof(*a->pids)) == 0 &&
	       strcmp(a->name, b->name) == 0 && strcmp(a->cgroup, b->cgroup) == 0 &&
	       a->by_user == b->by_user && (!a->by_user || a->uid == b->uid) &&
	       a->launched == b->launched;
}

bool task_filter_is_set(const struct task_filter *filter)
{
	static const struct task_filter none;

	return !task_filter_equal(filter, &none);
}

bool task_filter_names_pid(const struct task_filter *filter, pid_t pid)
{
	for (size_t i = 0; i < filter->pid_count; i++)
		if (filter->pids[i] == pid)
			return true;
	return false;
}

bool cgroup_is_within(const char *path, const char *top)
{
	const size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);

	return strncmp(path, top, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

bool task_filter_matches(const struct task_filter *filter, const struct task_sample *task)
{
	if (filter->pid_count > 0 && !task_filter_names_pid(filter, task->id.pid) &&
	    !task_filter_names_pid(filter, task->id.tid))
		return false;
	if (filter->name[0] && !strcasestr(task->name, filter->name) &&
	    !(task->process_name && strcasestr(task->process_name, filter->name)) &&
	    !(task->command && strcasestr(task->command, filter->name)))
		return false;
	if (filter->cgroup[0] && !(task->cgroup && cgroup_is_within(task->cgroup, filter->cgroup)))
		return false;
	if (filter->by_user && task->uid != filter->uid)
		return false;
	return task->launched || !filter->launched;
}
