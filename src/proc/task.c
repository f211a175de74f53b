/* Reads the files of one process or thread in /proc, lists its children, and signals it. */
#include "stalltop/proc/task.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/kernel.h"
#include "stalltop/base/text.h"
#include "stalltop/proc/file.h"
#include "stalltop/proc/io.h"

struct task_path {
	char text[PATH_MAX + 32];
};

static struct task_path path_of(pid_t pid, pid_t tid, const char *name)
{
	struct task_path path;

	if (pid == TASK_SELF)
		snprintf(path.text, sizeof(path.text), "/proc/self/%s", name);
	else if (tid)
		snprintf(path.text, sizeof(path.text), "/proc/%d/task/%d/%s", pid, tid, name);
	else
		snprintf(path.text, sizeof(path.text), "/proc/%d/%s", pid, name);
	return path;
}

int task_read(char *out, size_t size, pid_t pid, pid_t tid, const char *name)
{
	return file_read(out, size, "%s", path_of(pid, tid, name).text);
}

char *task_read_all(pid_t pid, const char *name)
{
	return io_read_all(path_of(pid, 0, name).text);
}

/* In "stat", column 2 is a name in brackets, which can hold blanks and brackets of its own. */
static uint64_t find_column(const char *text, long column)
{
	const char *bracket = strrchr(text, ')');

	text = bracket ? bracket : text;
	for (long at = bracket ? 2 : 1; text && at < column; at++)
		text = strchr(text + 1, ' ');
	return text && *text ? strtoull(text, NULL, 10) : UINT64_MAX;
}

int task_read_number(pid_t pid, pid_t tid, const char *name, const char *key, uint64_t *number)
{
	char text[8192];
	const int length = task_read(text, sizeof(text), pid, tid, name);
	char keys[128], *rest = keys;
	uint64_t sum = 0;

	text_copy(keys, sizeof(keys), key);
	while ((key = strsep(&rest, "+"))) {
		const long column = strtol(key, NULL, 10);
		const uint64_t found = column > 0 ? find_column(text, column)
						  : file_find_number(text, key, UINT64_MAX);

		if (found == UINT64_MAX)
			return length < 0 ? length : -ENODATA;
		sum += found;
	}
	*number = sum;
	return 0;
}

int task_open(pid_t pid, int flags, const char *name_format, ...)
{
	char name[PATH_MAX];
	va_list arguments;

	va_start(arguments, name_format);
	vsnprintf(name, sizeof(name), name_format, arguments);
	va_end(arguments);
	return io_open(path_of(pid, 0, name).text, flags);
}

FILE *task_fopen(pid_t pid, const char *name)
{
	const int fd = task_open(pid, O_RDONLY, "%s", name);

	return fd < 0 ? NULL : or_abort(fdopen(fd, "r"));
}

int task_readlink(char *out, size_t size, pid_t pid, const char *name)
{
	return io_readlink(path_of(pid, 0, name).text, out, size);
}

const char *task_name_in(struct arena *arena, pid_t pid, size_t max_bytes)
{
	char name[128];

	task_read(name, sizeof(name), pid, 0, "comm");
	return text_clean_in(arena, name, max_bytes);
}

pid_t *task_list_processes(size_t *count)
{
	return io_list_ids("/proc", count);
}

pid_t *task_list_threads(pid_t pid, size_t *count)
{
	return io_list_ids(path_of(pid, 0, "task").text, count);
}

int *task_list_own_descriptors(size_t *count)
{
	return io_list_ids("/proc/self/fd", count);
}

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
	for (int i = STAT_STATE + 1; i < STAT_FIELD_END; i++)
		stat->field[i] = strtoll(cursor, &cursor, 10);
	stat->faults = (uint64_t)(stat->field[STAT_MINOR_FAULTS] + stat->field[STAT_MAJOR_FAULTS]);
	return true;
}

bool task_runs_guest(pid_t pid, pid_t tid)
{
	struct task_stat stat;

	return task_stat_read(&stat, pid, tid) && stat.field[STAT_GUEST_TICKS] > 0;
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

bool task_read_schedstat(struct schedstat *stat, pid_t pid, pid_t tid)
{
	char text[96];
	char *cursor = text;
	const int length = task_read(text, sizeof(text), pid, tid, "schedstat");

	stat->cpu_ns = strtoull(cursor, &cursor, 10);
	stat->runq_ns = strtoull(cursor, &cursor, 10);
	stat->switches = strtoull(cursor, &cursor, 10);
	return length > 0;
}

/* Where the accounting is switched off, the file exists and reads "0 0 0". */
bool task_has_schedstat(void)
{
	static _Thread_local bool asked, has;
	struct schedstat own;

	if (!asked)
		has = task_read_schedstat(&own, TASK_SELF, 0) && (own.cpu_ns || own.switches);
	asked = true;
	return has;
}

/* procps would read 128 KiB of it, and escape it according to the locale. */
void task_read_command(char *out, size_t size, pid_t pid)
{
	int length = task_read(out, size, pid, 0, "cmdline");

	while (length > 0 && out[length - 1] == '\0')
		length--;
	for (int i = 0; i < length; i++)
		if (out[i] == '\0')
			out[i] = ' ';
}

int task_read_resident_pages(struct resident_pages *pages, pid_t pid)
{
	char text[2048];
	const int length = task_read(text, sizeof(text), pid, 0, "smaps_rollup");
	const uint64_t hugetlb = file_find_number(text, "Shared_Hugetlb", 0) +
				 file_find_number(text, "Private_Hugetlb", 0);

	/* Rss leaves hugetlbfs out. */
	pages->bytes = hugetlb + file_find_number(text, "Rss", 0);
	pages->anonymous_bytes = file_find_number(text, "Anonymous", 0);
	pages->huge_bytes = hugetlb + file_find_number(text, "AnonHugePages", 0) +
			    file_find_number(text, "ShmemPmdMapped", 0) +
			    file_find_number(text, "FilePmdMapped", 0);
	return length < 0 ? length : 0;
}

int ids_compare(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

struct ids task_list_children(pid_t pid)
{
	struct ids children = { 0 };
	size_t count;
	pid_t *tids = task_list_threads(pid, &count);

	for (size_t i = 0; i < count; i++) {
		char *text = io_read_all(path_of(pid, tids[i], "children").text);
		char *cursor = text;

		for (long child; (child = strtol(cursor, &cursor, 10)) > 0;)
			*ARRAY_PUSH(children.list, children.count) = (pid_t)child;
		free(text);
	}
	free(tids);
	return children;
}

/* Returns false if the task has been reaped, or is the zombie of a process that has exited. */
static bool read_start(pid_t pid, pid_t tid, uint64_t *start_ticks)
{
	struct task_stat stat;

	if (!task_stat_read(&stat, pid, tid))
		return false;
	*start_ticks = (uint64_t)stat.field[STAT_START_TICKS];
	return (stat.state != 'Z' && stat.state != 'X') || stat.field[STAT_THREADS] > 1;
}

static bool started_at(pid_t pid, pid_t tid, uint64_t start_ticks)
{
	uint64_t actual;

	return read_start(pid, tid, &actual) && actual == start_ticks;
}

int process_handle_open(struct process_handle *handle, pid_t pid, pid_t tid, uint64_t start_ticks)
{
	*handle = (struct process_handle){ .pid = pid, .fd = (int)syscall(SYS_pidfd_open, pid, 0) };
	/* pidfd_open() came in Linux 5.3, but from 5.1 a process's directory serves as well. */
	if (handle->fd < 0)
		handle->fd = task_open(pid, O_RDONLY | O_DIRECTORY, ".");

	/* The check follows the open: if the task is still there, the handle is to its process. */
	if (read_start(pid, pid, &handle->start_ticks) &&
	    (handle->start_ticks == start_ticks || (tid && started_at(pid, tid, start_ticks))))
		return 0;
	process_handle_close(handle);
	return -ESRCH;
}

void process_handle_close(struct process_handle *handle)
{
	if (handle->fd >= 0)
		close(handle->fd);
	handle->fd = -1;
}

bool process_handle_has_exited(const struct process_handle *handle)
{
	return !started_at(handle->pid, handle->pid, handle->start_ticks);
}

int process_handle_signal(const struct process_handle *handle, int number)
{
	/* The kernel would report success for a zombie. */
	if (process_handle_has_exited(handle))
		return -ESRCH;
	if (handle->fd >= 0) {
		if (syscall(SYS_pidfd_send_signal, handle->fd, number, NULL, 0) == 0)
			return 0;
		/* Older sandboxes answer EPERM to calls that they do not know. */
		if (errno != ENOSYS && errno != EPERM)
			return -errno;
		if (process_handle_has_exited(handle))
			return -ESRCH;
	}
	return kill(handle->pid, number) == 0 ? 0 : -errno;
}
