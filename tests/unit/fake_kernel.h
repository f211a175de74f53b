/* A made-up machine: its /proc, its clocks and its processes. A test that includes this header is
 * linked with fake_kernel.c in place of proc/io.c, procps and base/clock.c. Time passes only when
 * the test says so. */
#ifndef STALLTOP_TESTS_FAKE_KERNEL_H
#define STALLTOP_TESTS_FAKE_KERNEL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "stalltop/base/clock.h"

#define MS NS_PER_MS
#define SECONDS NS_PER_S

/* A thread. The one whose `tid` is its `pid` also stands for the process. */
struct fake_task {
	pid_t pid, tid;
	char name[64];
	char state;
	uint64_t start_ticks;
	uint64_t cpu_ns, runq_ns, switches, migrations, faults, guest_ticks;
	const char *affinity; /* A list of CPUs, or NULL for all four. */
	bool gone;
	unsigned reads; /* Of its files in /proc/PID/task. */
	/* The rest is for the process. */
	pid_t parent;
	uid_t uid;
	uint64_t resident_pages;
	uint64_t sys_ticks, reaped_ticks; /* Of 10 ms. */
	bool hidden;			  /* It has a CPU clock, but no files, as under hidepid. */
	unsigned descriptions;		  /* How often procps was asked about it. */
};

struct fake_kernel {
	_Atomic uint64_t now_ns; /* Worker threads read it too. */
	pid_t last_pid;		 /* What /proc/loadavg says. A new task sets it. */
	bool hides_stat;
	const char *denied_path; /* Reading this file fails with EACCES. */
	unsigned listings;	 /* Of /proc. */
	unsigned calls;		 /* Of any function of proc/io.h. */
	/* Called before each read of a file, perhaps to let time pass. */
	void (*before_read)(const char *path);
};

extern struct fake_kernel fake;

/* A cmocka setup function. It leaves a machine on which only init exists, and is asleep. */
int fake_kernel_reset(void **state);

struct fake_task *fake_start_process(pid_t pid, const char *name);
struct fake_task *fake_start_thread(const struct fake_task *process, pid_t tid);
struct fake_task *fake_find_task(pid_t tid); /* NULL if it has gone. */

/* Removes a thread, or a process with all its threads. */
void fake_reap(struct fake_task *task);

/* Adds up all the threads that the process has had. */
struct fake_task fake_process_totals(const struct fake_task *process);

/* Adds or replaces a file, or with NULL removes it. Both strings have to last. */
void fake_set_file(const char *path, const char *text);

#endif
