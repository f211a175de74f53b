/* The system calls through which proc/ reaches /proc, /sys and the CPU clocks of processes. The
 * other files of proc/ only build paths and parse text. A unit test can therefore link its own
 * definitions of these functions, of procps's part of scanner.h and of clock_read_ns(), and run the
 * collector on a made-up machine: see tests/unit/fake_kernel.h. */
#ifndef STALLTOP_PROC_IO_H
#define STALLTOP_PROC_IO_H

#include <glob.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "stalltop/base/clock.h"

/* These return what the system calls do, but -errno on failure. io_open() adds O_CLOEXEC. */
int io_open(const char *path, int flags);
int io_stat(const char *path, struct stat *status);
int io_readlink(const char *path, char *out, size_t size); /* Adds a NUL. */

/* Reads a file with one read(). Returns the length or -errno. */
int io_read(const char *path, char *out, size_t size);

/* Reads all of a file whose size is not known. Returns "" on failure. The caller frees it. */
char *io_read_all(const char *path);

bool io_is_readable(const char *path);

/* Lists the entries of a directory that are positive numbers, in order. The caller frees them. */
pid_t *io_list_ids(const char *directory, size_t *count);

/* Finds the paths that match, in order. The caller calls globfree(), even if there are none. */
void io_glob(const char *pattern, glob_t *paths);

/* Finds the CPU clock of a process. Fails for a thread that is not its process's leader. */
bool io_find_cpu_clock(pid_t pid, clockid_t *clock);

/* Fails once the process has been reaped. A process that has not run yet reads 0. */
bool io_read_cpu_clock(clockid_t clock, uint64_t *ns);

unsigned io_count_online_cpus(void);
bool io_read_affinity(pid_t tid, cpu_set_t *cpus);

/* Tells when a count was read. A rate divides by the time between two reads, so a read is repeated
 * if stalltop was preempted or stopped before it could look at the clock. Start a timer with
 * `{ .now_ns = clock_now_ns() }`, and repeat each read while read_timer_retry() returns true. */
struct read_timer {
	uint64_t now_ns;
	bool retried;
};

/* This is about one scheduler tick, by which CPU clocks lag anyway. */
#define READ_MAX_NS (4 * NS_PER_MS)

/* Asks for one retry at most, since a read may simply be slow. */
static inline bool read_timer_retry(struct read_timer *timer)
{
	const uint64_t before_ns = timer->now_ns;

	timer->now_ns = clock_now_ns();
	timer->retried = !timer->retried && timer->now_ns - before_ns > READ_MAX_NS;
	return timer->retried;
}

#endif
