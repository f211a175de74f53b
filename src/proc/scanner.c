#include "stalltop/proc/scanner.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "procps.h"
#include "stalltop/collect/collect.h"
#include "stalltop/collect/read_timer.h"
#include "stalltop/model/snapshot.h"
#include "stalltop/proc/file.h"
#include "stalltop/proc/task_stat.h"

#define FIRST_PID_NAMESPACE 0xeffffffcU /* The kernel's PROC_PID_INIT_INO. */

struct scanner {
	struct proclib *library;
	uint64_t switches;
};

static bool proc_is_ours(void)
{
	char target[32] = "";

	return readlink("/proc/self", target, sizeof(target) - 1) > 0 &&
	       strtol(target, NULL, 10) == getpid();
}

struct scanner *scanner_new(struct error *err)
{
	if (!proc_is_ours()) {
		error_set(err, -ENOENT,
			  "/proc is not mounted, or belongs to another PID namespace");
		return NULL;
	}

	struct scanner *scanner = xcalloc(1, sizeof(*scanner));

	const int result = proclib_open(&scanner->library);

	if (result < 0) {
		error_set(err, result, "cannot read /proc: %s", strerror(-result));
		scanner_free(scanner);
		return NULL;
	}
	return scanner;
}

void scanner_free(struct scanner *scanner)
{
	if (!scanner)
		return;
	proclib_close(scanner->library);
	free(scanner);
}

struct delivery {
	description_handler *handler;
	void *context;
};

/* Once the main thread has exited, the process's own file shows a zombie without memory. */
static void describe_by_live_thread(struct description *description)
{
	struct task_stat stat;

	description->live_tid = task_live_thread(description->pid);
	if (!task_stat_read(&stat, description->pid, description->live_tid))
		return;
	description->state = stat.state;
	description->nice = (int)stat.field[STAT_NICE];
	description->last_cpu = (int)stat.field[STAT_LAST_CPU];
	description->resident_bytes =
		(uint64_t)stat.field[STAT_RESIDENT_PAGES] * (uint64_t)getpagesize();
}

static void deliver(void *context, const struct description *found)
{
	const struct delivery *delivery = context;
	struct description description = *found;
	char name[128];

	/* Outside a UTF-8 locale, libproc2 turns every byte beyond ASCII into '?'. */
	if (strchr(description.name, '?') &&
	    file_read(name, sizeof(name), "/proc/%d/comm", description.pid) > 0)
		description.name = name;
	description.live_tid = description.pid;
	if (description.state == 'Z' && description.threads > 1)
		describe_by_live_thread(&description);
	delivery->handler(delivery->context, &description);
}

void scanner_describe(struct scanner *scanner, const pid_t *pids, size_t count,
		      description_handler *handler, void *context)
{
	struct delivery delivery = { handler, context };

	for (size_t done = 0; done < count; done += PROCLIB_MAX_PIDS) {
		const size_t left = count - done;

		proclib_describe(scanner->library, pids + done,
				 left < PROCLIB_MAX_PIDS ? left : PROCLIB_MAX_PIDS, deliver,
				 &delivery);
	}
}

/* The columns of /proc/stat. procps 3.3 reads no single CPU, and exits if the file is hidden. */
enum {
	TICK_USER,
	TICK_NICE,
	TICK_SYSTEM,
	TICK_IDLE,
	TICK_IOWAIT,
	TICK_IRQ,
	TICK_SOFTIRQ,
	TICK_STEAL,
	TICK_COUNT
};

/* User and nice time include the time spent running guests. */
static struct cpu_ticks parse_ticks(char *cursor)
{
	uint64_t ticks[TICK_COUNT];

	for (size_t i = 0; i < TICK_COUNT; i++)
		ticks[i] = strtoull(cursor, &cursor, 10);

	const uint64_t sys = ticks[TICK_SYSTEM] + ticks[TICK_IRQ] + ticks[TICK_SOFTIRQ];

	return (struct cpu_ticks){ .busy = ticks[TICK_USER] + ticks[TICK_NICE] + sys,
				   .sys = sys,
				   .idle = ticks[TICK_IDLE] + ticks[TICK_IOWAIT],
				   .steal = ticks[TICK_STEAL] };
}

static char *read_proc_stat(uint64_t *read_ns)
{
	struct read_timer timer = read_timer_start();
	char *text = NULL;

	do {
		free(text);
		text = file_read_all("/proc/stat");
	} while (read_timer_retry(&timer));
	*read_ns = timer.now_ns;
	return text;
}

/* Some sandboxes hide /proc/stat, and only the machine's totals depend on it. */
bool scanner_cpu_ticks(struct scanner *scanner, struct cpu_ticks *ticks, uint64_t *read_ns)
{
	char *text = read_proc_stat(read_ns);
	const char *switches = file_find_value(text, "ctxt");
	const bool found = switches && strncmp(text, "cpu ", strlen("cpu ")) == 0;

	if (found) {
		*ticks = parse_ticks(text + strlen("cpu "));
		scanner->switches = strtoull(switches, NULL, 10);
	}
	free(text);
	return found;
}

uint64_t scanner_switches(const struct scanner *scanner)
{
	return scanner->switches;
}

void scanner_each_cpu(cpu_handler *handler, void *context, uint64_t *read_ns)
{
	char *text = read_proc_stat(read_ns);

	for (char *cursor = text; (cursor = strstr(cursor, "\ncpu"));) {
		const size_t cpu = strtoul(cursor + strlen("\ncpu"), &cursor, 10);

		handler(context, cpu, parse_ticks(cursor));
	}
	free(text);
}

static int by_id(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

/* Three times as fast as procps_pids_reap() with no item but the ID. */
pid_t *scanner_list(size_t *count, const char *directory)
{
	DIR *stream = opendir(directory);
	pid_t *ids = NULL;
	bool ordered = true;

	*count = 0;
	if (!stream)
		return NULL;
	for (const struct dirent *entry; (entry = readdir(stream));) {
		const pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

		if (id <= 0)
			continue;
		ordered &= *count == 0 || ids[*count - 1] < id;
		*ARRAY_PUSH(ids, *count) = id;
	}
	closedir(stream);
	if (!ordered)
		qsort(ids, *count, sizeof(*ids), by_id);
	return ids;
}

pid_t *scanner_list_threads(size_t *count, pid_t pid)
{
	char directory[32];

	snprintf(directory, sizeof(directory), "/proc/%d/task", pid);
	return scanner_list(count, directory);
}

pid_t scanner_last_pid(void)
{
	char text[128];

	file_read(text, sizeof(text), "/proc/loadavg");

	const char *last_field = strrchr(text, ' ');

	return last_field ? (pid_t)strtol(last_field, NULL, 10) : 0;
}

bool collect_proc_hides_users(void)
{
	return faccessat(AT_FDCWD, "/proc/1/stat", R_OK, AT_EACCESS) < 0;
}

bool collect_in_pid_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != FIRST_PID_NAMESPACE;
}

double seconds_per_tick(void)
{
	return 1.0 / (double)sysconf(_SC_CLK_TCK);
}
