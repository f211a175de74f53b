/* Reads the files of /proc that describe the whole machine. */
#include "stalltop/proc/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/memory.h"
#include "stalltop/proc/file.h"
#include "stalltop/proc/io.h"

#define FIRST_PID_NAMESPACE 0xeffffffcU /* The kernel's PROC_PID_INIT_INO. */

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
static struct cpu_ticks parse_ticks(unsigned cpu, char *cursor)
{
	uint64_t ticks[TICK_COUNT];

	for (size_t i = 0; i < TICK_COUNT; i++)
		ticks[i] = strtoull(cursor, &cursor, 10);

	const uint64_t sys = ticks[TICK_SYSTEM] + ticks[TICK_IRQ] + ticks[TICK_SOFTIRQ];

	return (struct cpu_ticks){ .cpu = cpu,
				   .busy = ticks[TICK_USER] + ticks[TICK_NICE] + sys,
				   .sys = sys,
				   .idle = ticks[TICK_IDLE] + ticks[TICK_IOWAIT],
				   .steal = ticks[TICK_STEAL] };
}

static char *read_proc_stat(uint64_t *read_ns)
{
	struct read_timer timer = { .now_ns = clock_now_ns() };
	char *text = NULL;

	do {
		free(text);
		text = io_read_all("/proc/stat");
	} while (read_timer_retry(&timer));
	*read_ns = timer.now_ns;
	return text;
}

struct proc_totals proc_read_totals(void)
{
	struct proc_totals totals = { 0 };
	char *text = read_proc_stat(&totals.read_ns);
	const char *switches = file_find_value(text, "ctxt");

	totals.known = switches && strncmp(text, "cpu ", strlen("cpu ")) == 0;
	if (totals.known) {
		totals.ticks = parse_ticks(0, text + strlen("cpu "));
		totals.switches = strtoull(switches, NULL, 10);
	}
	free(text);
	return totals;
}

struct cpu_ticks *proc_read_cpus(size_t *count, uint64_t *read_ns)
{
	char *text = read_proc_stat(read_ns);
	struct cpu_ticks *cpus = NULL;

	*count = 0;
	for (char *cursor = text; (cursor = strstr(cursor, "\ncpu"));) {
		const unsigned cpu = (unsigned)strtoul(cursor + strlen("\ncpu"), &cursor, 10);

		*ARRAY_PUSH(cpus, *count) = parse_ticks(cpu, cursor);
	}
	free(text);
	return cpus;
}

double proc_seconds_per_tick(void)
{
	return 1.0 / (double)sysconf(_SC_CLK_TCK);
}

pid_t *proc_list_pids(size_t *count)
{
	return io_list_ids("/proc", count);
}

pid_t proc_last_pid(void)
{
	char text[128];

	file_read(text, sizeof(text), "/proc/loadavg");

	const char *last_field = strrchr(text, ' ');

	return last_field ? (pid_t)strtol(last_field, NULL, 10) : 0;
}

bool proc_find_owner(pid_t pid, uid_t *owner)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", pid);
	if (io_stat(path, &status) < 0)
		return false;
	*owner = status.st_uid;
	return true;
}

bool proc_hides_users(void)
{
	return !io_is_readable("/proc/1/stat");
}

int proc_find_pid_namespace(uint64_t *inode)
{
	struct stat status = { 0 };
	const int result = io_stat("/proc/self/ns/pid", &status);

	*inode = status.st_ino;
	return result;
}

bool proc_in_pid_namespace(void)
{
	uint64_t inode;

	return proc_find_pid_namespace(&inode) == 0 && inode != FIRST_PID_NAMESPACE;
}

long long proc_read_sysctl(const char *name, long long fallback)
{
	return file_read_integer(fallback, "/proc/sys/%s", name);
}

void proc_read_cpuinfo(char *out, size_t size)
{
	file_read(out, size, "/proc/cpuinfo");
}
