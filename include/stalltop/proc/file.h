/* The small text files of /proc and /sys. */
#ifndef STALLTOP_PROC_FILE_H
#define STALLTOP_PROC_FILE_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "stalltop/base/error.h"

/* Reads what fits, drops a final newline and adds a NUL. Returns the length or -errno. */
int file_read(char *out, size_t size, const char *path_format, ...) PRINTF_LIKE(3, 4);

/* All of a file whose size is not known beforehand. Empty on failure. The caller frees it. */
char *file_read_all(const char *path);

/* The integer that the file starts with, in decimal or 0x hexadecimal, or else `fallback`. */
long long file_read_integer(long long fallback, const char *path_format, ...) PRINTF_LIKE(2, 3);

/* A list such as "0-3,8". Leaves `set` empty on failure. */
bool file_read_cpu_list(cpu_set_t *set, const char *path_format, ...) PRINTF_LIKE(2, 3);

/* In lines such as "key : value" or "key value", the start of the first value for `key`, or NULL.
 */
const char *file_find_value(const char *text, const char *key);

/* For a path that cannot be trusted. Opens what an O_PATH descriptor has located, if it is a
 * regular file with something in it. Takes over `located`, which may be -1. Returns a descriptor or
 * -1. */
int file_open_located(int located);

/* Whether `user`, who chose the file, could read it by its mode. Groups do not count. */
bool file_is_open_to(int fd, uid_t user);

bool file_is_same(const struct stat *one, const struct stat *other);

/* Raises the soft limit on open files towards `wanted`, as far as is allowed. Returns the limit. */
size_t file_raise_limit(size_t wanted);

#endif
