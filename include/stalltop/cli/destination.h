/* The files that the user names for output, where another user may have got there first. */
#ifndef STALLTOP_CLI_DESTINATION_H
#define STALLTOP_CLI_DESTINATION_H

#include "stalltop/base/error.h"

/* Where the links at the end of `path` lead, which need not exist. A link in /proc stays, as only
 * the kernel can follow it. NULL if a link on the way, or the file, was planted by another user.
 * The message does not name `path`. The caller frees the result. */
char *destination_find(const char *path, struct error *err);

/* Finds it. If it is a regular file or does not exist, sets `*target` to the path to replace, which
 * the caller frees, and `*fd` to -1. Opens anything else for writing, and leaves `*target` NULL: a
 * pipe, a device, or a file that is open already, such as /dev/stdout. */
int destination_open(const char *path, int *fd, char **target, struct error *err);

/* Names `path` before the message that `err` has. */
int destination_blame(const char *path, struct error *err);

#endif
