/* Matches tasks against a filter, and compares demands. */
#include "stalltop/model/demand.h"

#include <string.h>

static bool same_pids(const struct task_filter *a, const struct task_filter *b)
{
	return a->pid_count == b->pid_count &&
	       memcmp(a->pids, b->pids, a->pid_count * sizeof(*a->pids)) == 0;
}

struct demand_change demand_compare(const struct demand *before, const struct demand *after)
{
	const bool other_counts = after->threads != before->threads ||
				  after->cpus != before->cpus ||
				  after->kernel_mode != before->kernel_mode;
	const bool lists_more = after->idle > before->idle || after->commands > before->commands ||
				after->cgroups > before->cgroups ||
				after->cgroup_samples > before->cgroup_samples ||
				after->ancestors > before->ancestors ||
				!same_pids(&before->filter, &after->filter);
	const bool moves_counters = other_counts || after->events != before->events ||
				    !task_filter_equal(&before->filter, &after->filter);

	return (struct demand_change){
		.moves_counters = moves_counters,
		.lacks_data =
			other_counts || lists_more || after->interval_ns < before->interval_ns,
		.reschedules = moves_counters || after->interval_ns != before->interval_ns ||
			       after->inspected_program != before->inspected_program ||
			       task_id_compare(&after->inspected, &before->inspected) != 0,
	};
}

bool task_filter_equal(const struct task_filter *a, const struct task_filter *b)
{
	return same_pids(a, b) && strcmp(a->name, b->name) == 0 &&
	       strcmp(a->cgroup, b->cgroup) == 0 && a->by_user == b->by_user &&
	       (!a->by_user || a->uid == b->uid) && a->launched == b->launched &&
	       a->exact == b->exact && (!a->name[0] || a->by_command == b->by_command);
}

bool task_filter_is_set(const struct task_filter *filter)
{
	static const struct task_filter none;

	return !task_filter_equal(filter, &none);
}

bool task_filter_names(const struct task_filter *filter, const struct task_id *id)
{
	for (size_t i = 0; i < filter->pid_count; i++)
		if (filter->pids[i] == id->pid ||
		    (id->tid ? filter->pids[i] == id->tid
			     : id->pid && filter->processes[i] == id->pid))
			return true;
	return false;
}

int cgroup_compare_paths(const char *one, const char *other)
{
	const unsigned char *first = (const unsigned char *)one;
	const unsigned char *second = (const unsigned char *)other;

	while (*first && *first == *second)
		first++, second++;
	return (*first == '/' ? 1 : *first) - (*second == '/' ? 1 : *second);
}

bool cgroup_is_within(const char *path, const char *top)
{
	const size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);

	return strncmp(path, top, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

static bool name_matches(const struct task_filter *filter, const struct task_sample *task)
{
	char *(*const find)(const char *, const char *) = filter->exact ? strstr : strcasestr;
	/* stalltop's own command line always contains the text, so it is not searched. */
	const bool by_command = filter->by_command && !task->self;

	if (by_command && task->command && find(task->command, filter->name))
		return true;
	if (by_command && filter->exact)
		return false;
	return find(task->name, filter->name) ||
	       (task->process_name && find(task->process_name, filter->name));
}

static bool matches_but_for_name(const struct task_filter *filter, const struct task_sample *task)
{
	if (task->unselected)
		return false;
	if (filter->pid_count > 0 && !task_filter_names(filter, &task->id))
		return false;
	if (filter->cgroup[0] && !(task->cgroup && cgroup_is_within(task->cgroup, filter->cgroup)))
		return false;
	if (filter->by_user && task->uid != filter->uid)
		return false;
	return task->launched || !filter->launched;
}

bool task_filter_matches(const struct task_filter *filter, const struct task_sample *task)
{
	return matches_but_for_name(filter, task) &&
	       (!filter->name[0] || name_matches(filter, task));
}

bool task_filter_may_match(const struct task_filter *filter, const struct task_sample *task)
{
	return filter->by_command ? matches_but_for_name(filter, task)
				  : task_filter_matches(filter, task);
}
