/* Stands in for proc/io.c, procps and base/clock.c, and generates /proc from a list of tasks. */
#include "fake_kernel.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/cpu_list.h"
#include "stalltop/base/memory.h"
#include "stalltop/base/text.h"
#include "stalltop/proc/io.h"
#include "stalltop/proc/scanner.h"

/* The clock is far ahead of the real one, so that a timed wait for a worker never times out. */
#define BOOT_NS (1000000000 * SECONDS)
#define TICK_NS (SECONDS / (uint64_t)sysconf(_SC_CLK_TCK))
#define CPU_COUNT_ONLINE 4
#define FIRST_PID_NAMESPACE 0xeffffffcU

struct fake_kernel fake;

static struct fake_task tasks[4096];
static size_t task_count;

static struct {
	const char *path, *text;
} files[32];
static size_t file_count;

int fake_kernel_reset(void **state)
{
	(void)state;
	fake = (struct fake_kernel){ .now_ns = BOOT_NS };
	task_count = file_count = 0;
	fake_start_process(1, "init")->parent = 0;
	fake.now_ns += 1000 * SECONDS;
	return 0;
}

static struct fake_task *start(pid_t pid, pid_t tid, const char *name)
{
	if (task_count == ARRAY_LENGTH(tasks))
		abort();

	struct fake_task *task = &tasks[task_count++];

	*task = (struct fake_task){ .pid = pid,
				    .tid = tid,
				    .state = 'S',
				    .start_ticks = fake.now_ns / TICK_NS,
				    .parent = 1 };
	text_copy(task->name, sizeof(task->name), name);
	fake.last_pid = tid;
	return task;
}

struct fake_task *fake_start_process(pid_t pid, const char *name)
{
	return start(pid, pid, name);
}

struct fake_task *fake_start_thread(const struct fake_task *process, pid_t tid)
{
	return start(process->pid, tid, process->name);
}

struct fake_task *fake_find_task(pid_t tid)
{
	for (size_t i = 0; i < task_count; i++)
		if (tasks[i].tid == tid && !tasks[i].gone)
			return &tasks[i];
	return NULL;
}

static struct fake_task *find_process(pid_t pid)
{
	struct fake_task *task = fake_find_task(pid);

	return task && task->pid == pid ? task : NULL;
}

void fake_reap(struct fake_task *task)
{
	for (struct fake_task *other = task; other < tasks + task_count; other++)
		other->gone |= other == task || other->pid == task->tid;
}

/* The threads of a process follow it in the list, and those of an earlier one with its ID do not.
 */
static struct fake_task sum_threads(const struct fake_task *process, unsigned *living)
{
	struct fake_task sum = *process;

	*living = 1;
	for (const struct fake_task *task = process + 1; task < tasks + task_count; task++) {
		if (task->pid != process->pid)
			continue;
		sum.cpu_ns += task->cpu_ns;
		sum.faults += task->faults;
		sum.guest_ticks += task->guest_ticks;
		sum.switches += task->switches;
		sum.migrations += task->migrations;
		*living += !task->gone;
	}
	return sum;
}

struct fake_task fake_process_totals(const struct fake_task *process)
{
	unsigned living;

	return sum_threads(process, &living);
}

void fake_set_file(const char *path, const char *text)
{
	files[file_count].path = path;
	files[file_count++].text = text;
}

static char *stat_line(const struct fake_task *task, unsigned threads)
{
	return xasprintf("%d (%s) %c %d 0 0 0 0 0 %" PRIu64 " 0 0 0 %" PRIu64
			 " 0 0 0 20 0 %u 0 %" PRIu64 " 0 %" PRIu64
			 " 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 %" PRIu64 "\n",
			 task->tid, task->name, task->state, task->parent, task->faults,
			 task->cpu_ns / TICK_NS, threads, task->start_ticks, task->resident_pages,
			 task->guest_ticks);
}

static char *task_file(pid_t pid, pid_t tid, const char *name)
{
	const struct fake_task *process = find_process(pid);
	struct fake_task *task = fake_find_task(tid ? tid : pid);
	unsigned threads;

	if (!process || process->hidden || !task || task->pid != pid)
		return NULL;

	const struct fake_task sum = sum_threads(process, &threads);

	task->reads += tid != 0;
	if (strcmp(name, "stat") == 0)
		return stat_line(tid ? task : &sum, threads);
	if (strcmp(name, "schedstat") == 0)
		return xasprintf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", task->cpu_ns,
				 task->runq_ns, task->switches);
	if (strcmp(name, "sched") == 0)
		return xasprintf("se.nr_migrations : %" PRIu64 "\n", task->migrations);
	return NULL;
}

static char *proc_stat(void)
{
	uint64_t cpu_ns = 0, switches = 0;

	for (size_t i = 0; i < task_count; i++) {
		cpu_ns += tasks[i].cpu_ns;
		switches += tasks[i].switches;
	}
	return xasprintf("cpu  %" PRIu64 " 0 0 0 0 0 0 0\nctxt %" PRIu64 "\n", cpu_ns / TICK_NS,
			 switches);
}

/* Returns what follows "PREFIX123", or NULL. */
static const char *after_id(const char *path, const char *prefix, pid_t *id)
{
	char *rest;

	if (strncmp(path, prefix, strlen(prefix)) != 0)
		return NULL;
	*id = (pid_t)strtol(path + strlen(prefix), &rest, 10);
	return *id > 0 ? rest : NULL;
}

static char *contents_of(const char *path)
{
	pid_t pid, tid = 0;
	const char *of_process = after_id(path, "/proc/", &pid);
	const char *of_thread = of_process ? after_id(of_process, "/task/", &tid) : NULL;

	fake.calls++;
	if (fake.before_read)
		fake.before_read(path);
	for (size_t i = file_count; i-- > 0;)
		if (strcmp(files[i].path, path) == 0)
			return files[i].text ? xstrdup(files[i].text) : NULL;
	if (of_process)
		return task_file(pid, tid, (of_thread ? of_thread : of_process) + 1);
	if (strcmp(path, "/proc/stat") == 0 && !fake.hides_stat)
		return proc_stat();
	if (strcmp(path, "/proc/loadavg") == 0)
		return xasprintf("0.00 0.00 0.00 1/%zu %d\n", task_count, fake.last_pid);
	return strcmp(path, "/proc/self/schedstat") == 0 ? xstrdup("1 1 1\n") : NULL;
}

int io_read(const char *path, char *out, size_t size)
{
	if (fake.denied_path && strcmp(path, fake.denied_path) == 0)
		return -EACCES;

	char *text = contents_of(path);

	if (!text)
		return -ENOENT;

	const size_t length = strnlen(text, size);

	memcpy(out, text, length);
	free(text);
	return (int)length;
}

char *io_read_all(const char *path)
{
	char *text = contents_of(path);

	return text ? text : xstrdup("");
}

bool io_is_readable(const char *path)
{
	char byte;

	return io_read(path, &byte, 1) >= 0;
}

int io_open(const char *path, int flags)
{
	(void)path;
	(void)flags;
	fake.calls++;
	return -ENOENT;
}

int io_stat(const char *path, struct stat *status)
{
	fake.calls++;
	*status = (struct stat){ .st_ino = FIRST_PID_NAMESPACE };
	return strcmp(path, "/proc/self/ns/pid") == 0 ? 0 : -ENOENT;
}

int io_readlink(const char *path, char *out, size_t size)
{
	fake.calls++;
	out[0] = '\0';
	return strcmp(path, "/proc/self") == 0 ? snprintf(out, size, "%d", getpid()) : -ENOENT;
}

static int by_id(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

pid_t *io_list_ids(const char *directory, size_t *count)
{
	pid_t pid = 0, *ids = NULL;

	fake.calls++;
	fake.listings += !after_id(directory, "/proc/", &pid);
	*count = 0;
	for (const struct fake_task *task = tasks; task < tasks + task_count; task++)
		if (!task->gone && !task->hidden && task->pid == (pid ? pid : task->tid))
			*ARRAY_PUSH(ids, *count) = task->tid;
	if (ids)
		qsort(ids, *count, sizeof(*ids), by_id);
	return ids;
}

void io_glob(const char *pattern, glob_t *paths)
{
	(void)pattern;
	fake.calls++;
	*paths = (glob_t){ 0 };
}

/* As in the kernel, a clock names an ID, and so passes to the next process that has that ID. */
bool io_find_cpu_clock(pid_t pid, clockid_t *clock)
{
	fake.calls++;
	*clock = pid;
	return find_process(pid) != NULL;
}

bool io_read_cpu_clock(clockid_t clock, uint64_t *ns)
{
	const struct fake_task *process = find_process(clock);

	fake.calls++;
	*ns = process ? fake_process_totals(process).cpu_ns : 0;
	return process != NULL;
}

bool io_read_affinity(pid_t tid, cpu_set_t *cpus)
{
	const struct fake_task *task = fake_find_task(tid);

	fake.calls++;
	return task && cpu_list_parse(task->affinity ? task->affinity : "0-3", cpus);
}

unsigned io_count_online_cpus(void)
{
	return CPU_COUNT_ONLINE;
}

uint64_t clock_read_ns(clockid_t clock)
{
	return clock == CLOCK_PROCESS_CPUTIME_ID ? 0 : fake.now_ns;
}

int scanner_open(struct scanner **scanner)
{
	*scanner = xcalloc(1, 1);
	return 0;
}

void scanner_free(struct scanner *scanner)
{
	free(scanner);
}

void scanner_describe_batch(struct scanner *scanner, const pid_t *pids, size_t count,
			    proc_info_handler *handler, void *context)
{
	(void)scanner;
	for (size_t i = 0; i < count; i++) {
		struct fake_task *process = find_process(pids[i]);

		fake.calls++;
		if (!process || process->hidden)
			continue;

		struct proc_info description = {
			.pid = process->pid,
			.parent = process->parent,
			.uid = process->uid,
			.start_ticks = process->start_ticks,
			.state = process->state,
			.resident_bytes = process->resident_pages * (uint64_t)getpagesize(),
			.sys_ticks = process->sys_ticks,
			.reaped_ticks = process->reaped_ticks,
			.name = process->name,
		};

		description.faults = sum_threads(process, &description.threads).faults;
		process->descriptions++;
		handler(context, &description);
	}
}
