/* What /proc says about processes and the machine. */
#ifndef STALLTOP_PROC_SCANNER_H
#define STALLTOP_PROC_SCANNER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "stalltop/base/error.h"

/* The name is raw, and lasts only for the call that gets it. */
struct description {
	pid_t pid, parent;
	pid_t live_tid; /* See task_live_thread(). */
	uid_t uid;
	uint64_t start_ticks;
	char state;
	int nice;
	int last_cpu;
	unsigned threads;
	uint64_t resident_bytes;
	uint64_t faults, sys_ticks;
	const char *name;
};

struct scanner;

struct scanner *scanner_new(struct error *err);
void scanner_free(struct scanner *scanner); /* Accepts NULL. */

typedef void description_handler(void *context, const struct description *description);

/* Passes over processes that have gone or are hidden. */
void scanner_describe(struct scanner *scanner, const pid_t *pids, size_t count,
		      description_handler *handler, void *context);

/* Since boot. */
struct cpu_ticks {
	uint64_t busy, sys, steal, idle;
};

/* Summed over the CPUs. Gives the time of the read too, even if it fails. */
bool scanner_cpu_ticks(struct scanner *scanner, struct cpu_ticks *ticks, uint64_t *read_ns);

/* The machine's, as of the last scanner_cpu_ticks(). */
uint64_t scanner_switches(const struct scanner *scanner);

typedef void cpu_handler(void *context, size_t cpu, struct cpu_ticks ticks);

/* Sets `read_ns` before the first call of the handler. */
void scanner_each_cpu(cpu_handler *handler, void *context, uint64_t *read_ns);

/* The numeric entries of a directory of /proc, in order. The caller frees them. */
pid_t *scanner_list(size_t *count, const char *directory);
pid_t *scanner_list_threads(size_t *count, pid_t pid);

/* The ID that the kernel gave out last, or 0. */
pid_t scanner_last_pid(void);

double seconds_per_tick(void);

#endif
