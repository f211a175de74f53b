/* The names that a JIT compiler gives its code, in /tmp/perf-PID.map. */
#ifndef STALLTOP_SYMBOLS_PERFMAP_H
#define STALLTOP_SYMBOLS_PERFMAP_H

#include <sys/types.h>

#include "symtab.h"

/* Where the map is. The descriptors have O_PATH, or are -1. */
struct perfmap {
	int root;
	int directory; /* The process's /tmp, if it was cached. It outlasts the process. */
	int first;     /* The file as it was first seen, in case it is deleted. */
	pid_t pid;     /* In the process's own PID namespace. */
	uid_t uid;
};

struct perfmap_names {
	char *text;
	struct symtab symtab;
};

/* Call it while the thread is alive. It does not open the file. */
void perfmap_init(struct perfmap *map, pid_t pid, pid_t tid);
void perfmap_free(struct perfmap *map);

/* Returns a descriptor for reading, or -1 if there is no map that can be trusted. */
int perfmap_open(const struct perfmap *map);

/* Takes over `fd`, which may be -1. It reads a file of any size, so it is for use in a subprocess.
 */
struct perfmap_names perfmap_read(int fd);
void perfmap_names_free(struct perfmap_names *names);

#endif
