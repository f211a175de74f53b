/* Opens files whose names an untrusted process chose. Each function returns a descriptor or -1. */
#ifndef STALLTOP_SYMBOLS_OPEN_IN_ROOT_H
#define STALLTOP_SYMBOLS_OPEN_IN_ROOT_H

#include <sys/types.h>

#define OWN_ROOT (-1)

/* Opens the directory that a task sees as "/". */
int open_task_root(pid_t tid);

/* Opens `path` with O_PATH, for file_open_located(). No link can lead out of `root`. */
int open_in_root(int root, const char *path);

/* Like open_in_root(), but follows no link, and fails unless the path is in the dentry cache. A
 * thread that waits for a FUSE server cannot be killed, and keeps its process from exiting. Before
 * Linux 5.12 the kernel has no such lookup, so this can block too. */
int open_in_root_cached(int root, const char *path);

void close_if_open(int fd); /* Accepts -1. */

#endif
