/* The names that a JIT compiler gives its code, in /tmp/perf-PID.map. */
#ifndef STALLTOP_PROFILE_PERFMAP_H
#define STALLTOP_PROFILE_PERFMAP_H

#include <stdbool.h>
#include <sys/types.h>

#include "symtab.h"

#define PERFMAP_MAX_MIB 64

struct perfmap {
	int directory; /* The process's /tmp, which outlasts it. */
	int fd;
	pid_t pid; /* As the process knows itself. */
	uid_t uid;
	bool too_large;
	char *text;
	size_t bytes;
	struct symtab symtab;
};

/* While the thread is alive. Reads no names. */
void perfmap_init(struct perfmap *map, pid_t pid, pid_t tid);

/* Reads the file, if it has appeared or grown. Earlier names go stale. */
void perfmap_refresh(struct perfmap *map);
void perfmap_free(struct perfmap *map);

#endif
