/* Where a command's output goes: standard output, or the file of -o. */
#ifndef STALLTOP_CLI_SINK_H
#define STALLTOP_CLI_SINK_H

#include <stdio.h>

#include "stalltop/error.h"

/* Stays at one address from sink_open() to sink_close(). */
struct sink {
	FILE *stream; /* In memory, until sink_flush(). */
	char *pending;
	size_t pending_bytes;
	int fd;		  /* -1 between the flushes of a file that is replaced. */
	const char *path; /* NULL for standard output. */
	char *replaced;	  /* The file that each flush replaces, or NULL. */
};

/* NULL and "-" are standard output. A file keeps its contents until sink_truncate(). */
int sink_open(struct sink *sink, const char *path, struct error *err);
int sink_truncate(const struct sink *sink, struct error *err);

/* The same, but each flush replaces a regular file at one stroke, with one that anybody can read.
 * A symbolic link is followed. */
int sink_open_replacing(struct sink *sink, const char *path, struct error *err);

/* Waits for a slow reader, unless `interrupt_fd`, which may be -1, is readable: then it drops the
 * rest. Fails with -EPIPE if the reader has gone, which is nothing to complain of. */
int sink_flush(struct sink *sink, int interrupt_fd, struct error *err);
void sink_close(struct sink *sink);

/* All of the above, for output that is written at once. Returns the exit status. */
int sink_deliver(const char *path, void (*write_all)(FILE *out, const void *subject),
		 const void *subject);

#endif
