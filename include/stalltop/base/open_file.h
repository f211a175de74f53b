/* Checks on open files, and the limit on their number. */
#ifndef STALLTOP_BASE_OPEN_FILE_H
#define STALLTOP_BASE_OPEN_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

/* Returns whether `user` is root, owns the file, or may read it as anyone may. Ignores groups. */
bool file_is_open_to(int fd, uid_t user);

bool file_is_same(const struct stat *one, const struct stat *other);

/* Raises the soft limit on open files towards `wanted`, as far as is allowed. Returns the limit. */
size_t file_raise_limit(size_t wanted);

#endif
