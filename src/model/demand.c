/* Matches tasks against a filter, and compares demands. */
#include "stalltop/model/demand.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/proc/task_stat.h"

#define MAX_PID (4 * 1024 * 1024) /* The kernel's PID_MAX_LIMIT. */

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
				after->ancestors > before->ancestors ||
				!same_pids(&before->filter, &after->filter);
	const bool moves_counters = other_counts || after->events != before->events ||
				    !task_filter_equal(&before->filter, &after->filter);

	return (struct demand_change){
		.moves_counters = moves_counters,
		.lacks_data =
			other_counts || lists_more || after->interval_ns < before->interval_ns,
		.reschedules = moves_counters || after->interval_ns != before->interval_ns ||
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

static bool names_pid(const struct task_filter *filter, pid_t pid)
{
	for (size_t i = 0; i < filter->pid_count; i++)
		if (filter->pids[i] == pid)
			return true;
	return false;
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

void task_filter_find_processes(struct task_filter *filter)
{
	for (size_t i = 0; i < filter->pid_count; i++)
		filter->processes[i] = task_process_of(filter->pids[i]);
}

static int add_pid(struct task_filter *filter, const char *word, struct error *err)
{
	long long pid;

	if (!text_to_integer(word, &pid) || pid < 1 || pid > MAX_PID)
		return error_set(err, -EINVAL, "'%.64s' is not a PID", word);
	if (names_pid(filter, (pid_t)pid))
		return 0;
	if (filter->pid_count == FILTER_MAX_PIDS)
		return error_set(err, -E2BIG, "more than %d PIDs", FILTER_MAX_PIDS);
	filter->processes[filter->pid_count] = 0;
	filter->pids[filter->pid_count++] = (pid_t)pid;
	return 0;
}

int task_filter_add_pids(struct task_filter *filter, const char *list, struct error *err)
{
	char *words = xstrdup(list);
	char *cursor = words;
	int result = 0;

	for (const char *word; result == 0 && (word = text_next_word(&cursor));)
		result = add_pid(filter, word, err);
	free(words);
	if (result == 0 && filter->pid_count == 0)
		return error_set(err, -EINVAL, "the list has no PID");
	return result;
}

int task_filter_add_tasks(struct task_filter *filter, const char *value, struct error *err)
{
	/* "7z" is a name, but "12,x" is a list with a mistake in it. */
	const size_t numeric = strspn(value, "0123456789-, \t\r\n");
	const bool pids = value[numeric] == '\0' || memchr(value, ',', numeric);

	if (filter->name[0] || (!pids && filter->pid_count > 0))
		return error_set(err, -EINVAL, "expected either PIDs or one name");
	if (pids)
		return task_filter_add_pids(filter, value, err);
	if (strlen(value) >= sizeof(filter->name))
		return error_set(err, -E2BIG, "the name is longer than %zu bytes",
				 sizeof(filter->name) - 1);

	/* The names that it is compared with have been cleaned too. */
	char *name = text_clean(value, sizeof(filter->name));

	text_copy(filter->name, sizeof(filter->name), name);
	free(name);
	return 0;
}

bool cgroup_is_within(const char *path, const char *top)
{
	const size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);

	return strncmp(path, top, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

static bool name_matches(const struct task_filter *filter, const struct task_sample *task)
{
	char *(*const find)(const char *, const char *) = filter->exact ? strstr : strcasestr;
	/* The text is among stalltop's own arguments. */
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
