/* Reads and parses the small text files of /proc and /sys. */
#ifndef STALLTOP_PROC_FILE_H
#define STALLTOP_PROC_FILE_H

#include <glob.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "stalltop/base/error.h"

/* Reads what fits, drops a final newline and adds a NUL. Returns the length or -errno. */
int file_read(char *out, size_t size, const char *path_format, ...) PRINTF_LIKE(3, 4);

/* Returns the decimal or 0x hexadecimal integer that the file starts with, or else `fallback`. */
long long file_read_integer(long long fallback, const char *path_format, ...) PRINTF_LIKE(2, 3);

/* Reads a list such as "0-3,8". Leaves `set` empty on failure. */
bool file_read_cpu_list(cpu_set_t *set, const char *path_format, ...) PRINTF_LIKE(2, 3);

/* Finds the paths that match, in order, and returns whether there are any. The caller calls
 * globfree() in either case. */
bool file_glob(glob_t *paths, const char *pattern_format, ...) PRINTF_LIKE(2, 3);

/* In lines such as "key : value" or "key value", finds the first value for `key`, or else NULL. */
const char *file_find_value(const char *text, const char *key);

/* Returns that value as a number, in bytes if it is followed by "kB", or else `fallback`. */
uint64_t file_find_number(const char *text, const char *key, uint64_t fallback);

/* For a path that cannot be trusted: opens the file of an O_PATH descriptor, if it is regular and
 * not empty. Closes `located`, which may be negative. Returns a descriptor or -1. */
int file_open_located(int located);

#endif
