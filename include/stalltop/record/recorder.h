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
	uint64_t max_bytes; /* Of one file; 0 is no limit. */
	unsigned old_files; /* With `max_bytes`: PATH.1 is the newest of so many. */
};

struct recorder;

/* Locks the file. One that exists is not changed until there is a sample to write. */
struct recorder *recorder_open(const struct recorder_options *options, struct error *err);

/* Fails if a recorder is writing that file. The message does not name it. */
int recorder_check_unlocked(const char *path, struct error *err);

/* When it returns, the file has what the scope selects of the snapshot. After a failure, only close
 * the recorder. */
int recorder_write(struct recorder *recorder, const struct snapshot *snapshot,
		   struct value stalled_cpus, struct error *err);

/* Ends the last frame and frees the recorder. Accepts NULL. */
int recorder_close(struct recorder *recorder, struct error *err);

#endif
