/* Writes snapshots to a file, as doc/recording.md specifies. */
#ifndef STALLTOP_RECORD_RECORDER_H
#define STALLTOP_RECORD_RECORDER_H

#include "stalltop/metric/metrics.h"
#include "stalltop/model/demand.h"

/* What the recorder was asked to keep. */
struct recording_scope {
	struct task_filter filter;
	bool threads, commands, idle;
	bool selected_only; /* The file names no task outside the filter. */
};

/* The path and the metrics must outlive the recorder. */
struct recorder_options {
	const char *path;
	const struct metrics *metrics;
	struct recording_scope scope;
	bool force;	    /* An existing file is replaced, or with `max_bytes` continued. */
	uint64_t max_bytes; /* The limit on each file, or 0 for none. */
	unsigned old_files; /* How many rotated files to keep. PATH.1 is the newest. */
};

struct recorder;

/* Locks the file, but leaves an existing one unchanged until the first sample. NULL on failure. */
struct recorder *recorder_open(const struct recorder_options *options, struct error *err);

/* Fails if a recorder is writing that file. The message leaves out the path. */
int recorder_check_unlocked(const char *path, struct error *err);

/* Writes and flushes the part of the snapshot that the scope selects. After a failure, the recorder
 * may only be closed. */
int recorder_write(struct recorder *recorder, const struct snapshot *snapshot,
		   struct value stalled_cpus, struct error *err);

/* Ends the last frame and frees the recorder. Accepts NULL. */
int recorder_close(struct recorder *recorder, struct error *err);

#endif
