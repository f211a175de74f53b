/* Parses the lists of PIDs and the names that select tasks. */
#include "stalltop/view/query.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"

#define MAX_PID (4 * 1024 * 1024) /* The kernel's PID_MAX_LIMIT. */

static int add_pid(struct task_filter *filter, const char *word, struct error *err)
{
	long long pid;

	if (!text_to_integer(word, &pid) || pid < 1 || pid > MAX_PID)
		return error_set(err, -EINVAL, "'%.64s' is not a PID", word);
	for (size_t i = 0; i < filter->pid_count; i++)
		if (filter->pids[i] == pid)
			return 0;
	if (filter->pid_count == FILTER_MAX_PIDS)
		return error_set(err, -E2BIG, "more than %d PIDs", FILTER_MAX_PIDS);
	filter->processes[filter->pid_count] = 0;
	filter->pids[filter->pid_count++] = (pid_t)pid;
	return 0;
}

static int parse_pids(struct task_filter *filter, const char *list, struct error *err)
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

int filter_parse_tasks(struct task_filter *filter, const char *value, struct error *err)
{
	/* "7z" is a name, but "12,x" is a list with a mistake in it. */
	const size_t numeric = strspn(value, "0123456789-, \t\r\n");
	const bool pids = value[numeric] == '\0' || memchr(value, ',', numeric);

	if (filter->name[0] || (!pids && filter->pid_count > 0))
		return error_set(err, -EINVAL, "expected either PIDs or one name");
	if (pids)
		return parse_pids(filter, value, err);
	if (strlen(value) >= sizeof(filter->name))
		return error_set(err, -E2BIG, "the name is longer than %zu bytes",
				 sizeof(filter->name) - 1);

	/* The names that it is compared with have been cleaned too. */
	char *name = text_clean(value, sizeof(filter->name));

	text_copy(filter->name, sizeof(filter->name), name);
	free(name);
	return 0;
}
