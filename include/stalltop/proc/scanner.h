/* Describes processes by their IDs, with the help of procps. */
#ifndef STALLTOP_PROC_SCANNER_H
#define STALLTOP_PROC_SCANNER_H

#include "stalltop/proc/task.h"

/* The name is untrusted, and valid only during the call of the handler. */
struct proc_info {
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
	uint64_t reaped_ticks; /* The CPU time of the descendants that were waited for. */
	const char *name;
};

struct scanner;

/* Returns NULL if /proc is missing or is that of another PID namespace. */
struct scanner *scanner_new(struct error *err);
void scanner_free(struct scanner *scanner); /* Accepts NULL. */

typedef void proc_info_handler(void *context, const struct proc_info *description);

/* Calls the handler for each of the processes, unless it has gone or is hidden. */
void scanner_describe(struct scanner *scanner, const pid_t *pids, size_t count,
		      proc_info_handler *handler, void *context);

/* The rest, with scanner_free(), differs between procps 3.3 and 4, and is only for scanner.c. */
#define SCANNER_BATCH_MAX 255

/* Returns 0 or -errno. In either case the caller frees the scanner. */
int scanner_open(struct scanner **scanner);

/* Like scanner_describe(), for at most SCANNER_BATCH_MAX. Non-ASCII bytes may have become '?'. */
void scanner_describe_batch(struct scanner *scanner, const pid_t *pids, size_t count,
			    proc_info_handler *handler, void *context);

#endif
