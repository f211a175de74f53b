/* Opening files whose names an untrusted process chose. All return a descriptor or -1. */
#ifndef STALLTOP_PROFILE_GUARDED_H
#define STALLTOP_PROFILE_GUARDED_H

#include <sys/types.h>

#define OWN_ROOT (-1)

/* The directory that a task sees as "/". */
int guarded_root(pid_t tid);

/* An O_PATH descriptor, which opens nothing yet. No link leads out of `root`. */
int guarded_locate(int root, const char *path);

/* Opens what was located if it is a regular file with something in it, and never waits. Takes over
 * `located`, which may be -1. */
int guarded_open(int located);

void guarded_close(int fd); /* Accepts -1. */

#endif
