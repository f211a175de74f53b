/* The files that the user names for output, where another user may have got there first. */
#ifndef STALLTOP_CLI_DESTINATION_H
#define STALLTOP_CLI_DESTINATION_H

#include "stalltop/error.h"

/* Where the links at the end of `path` lead, which need not exist. A link in /proc stays, as only
 * the kernel can follow it. NULL if a link on the way, or the file, was planted by another user.
 * The message does not name `path`. The caller frees the result. */
char *destination_find(const char *path, struct error *err);

/* Finds it, then opens or creates it without emptying it. Returns a descriptor or -errno. */
int destination_open(const char *path, struct error *err);

/* Both name `path`: the first before the message that `err` has, the second before errno's. */
int destination_blame(const char *path, struct error *err);
int destination_fail(const char *path, struct error *err);

#endif
