/* Where a command's output goes: standard output, or the file of -o. */
#ifndef STALLTOP_CLI_SINK_H
#define STALLTOP_CLI_SINK_H

#include <stdio.h>

#include "stalltop/base/error.h"
#include "stalltop/base/replacement.h"

struct report;
struct invocation;

/* How a regular file is written. Any other file, or one that is already open as /dev/stdout or the
 * like, gets each flush as it comes. */
enum sink_mode {
	SINK_REPORT,  /* The old file stays until sink_finish(). */
	SINK_STREAM,  /* The old file stays until the first flush, and later ones are added. */
	SINK_METRICS, /* Each flush replaces the file, with one that anybody can read. */
};

/* Stays at one address from sink_open() to sink_close(). */
struct sink {
	FILE *stream; /* In memory, until sink_flush(). */
	char *pending;
	size_t pending_bytes;
	enum sink_mode mode;
	const char *path; /* As typed. NULL for standard output. */
	int fd;		  /* -1 for a regular file. */
	char *target;	  /* The regular file, after any links. */
	struct replacement file;
	bool committed;
	/* The report cannot be made again, so it goes to stderr if the file cannot take it. */
	bool measured;
};

/* NULL and "-" mean standard output. Checks that the file can be written, without changing it. */
int sink_open(struct sink *sink, const char *path, enum sink_mode mode, struct error *err);

/* Opens the file of -o. Without -o, a launched command keeps stdout and the report gets stderr. */
int sink_open_report(struct sink *sink, const struct invocation *call, struct error *err);

/* Call it before flushing the report of a failed run. If that would replace an earlier report, it
 * goes to standard error instead. */
void sink_spare_old_report(struct sink *sink);

/* Waits for a slow reader, unless `interrupt_fd`, which may be -1, is readable: then it drops the
 * rest. Fails with -EPIPE if the reader has gone, which is not worth a message. */
int sink_flush(struct sink *sink, int interrupt_fd, struct error *err);

/* Flushes for the last time, and puts a file in place durably. A closed pipe is not an error. */
int sink_finish(struct sink *sink, int interrupt_fd, struct error *err);
void sink_close(struct sink *sink); /* Accepts a zeroed one. */

/* For output that is written all at once: write to the stream that sink_begin() returns, then save
 * or deliver it. Both close the sink. sink_deliver() prints any error and returns an exit status.
 */
FILE *sink_begin(struct sink *sink);
int sink_save(struct sink *sink, const char *path, struct error *err);
int sink_deliver(struct sink *sink, const char *path);

/* Adds the report to the stream in the format of --format, and frees it. */
void sink_write_report(struct sink *sink, const struct invocation *call, struct report *report);

/* Like sink_deliver(), for a report. It frees the report. */
int sink_deliver_report(const struct invocation *call, struct report *report);

#endif
