/* Runs a function in a child process, whose memory and CPU time the kernel limits. Its memory is
 * released when it ends, and if it crashes or blocks, stalltop carries on. */
#ifndef STALLTOP_SYMBOLS_SUBPROCESS_H
#define STALLTOP_SYMBOLS_SUBPROCESS_H

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "stalltop/proc/system.h"

#define SUBPROCESS_CPU_LIMIT_S 10

enum subprocess_status {
	SUBPROCESS_OK,
	SUBPROCESS_MEMORY_LIMIT = EXIT_FAILURE, /* libdw and or_abort() exit with this status. */
	SUBPROCESS_CRASHED,
	SUBPROCESS_FAILED, /* For the function's own use. */
	SUBPROCESS_CPU_LIMIT,
	SUBPROCESS_HUNG,
	SUBPROCESS_TIMED_OUT,
	SUBPROCESS_CANCELLED,
	SUBPROCESS_NOT_STARTED,
};

struct subprocess {
	/* It sees a copy of the caller's memory, and of its descriptors only those with O_PATH. */
	enum subprocess_status (*function)(void *context, FILE *out);
	void *context;
	uint64_t memory_bytes; /* On top of what it inherits. */
	uint64_t deadline_ns;
	const atomic_bool *cancelled;
	uint64_t cpu_ns; /* The CPU time that it used. */
	char *output;	 /* What it wrote, which may be cut short, or NULL. The caller frees it. */
};

/* Returns the memory to allow a child. `limit` is NULL unless memory is short. */
struct mem_available subprocess_memory_limit(void);

/* Runs the child and waits for it. The calling thread must have all signals blocked. */
enum subprocess_status subprocess_run(struct subprocess *subprocess);

#endif
