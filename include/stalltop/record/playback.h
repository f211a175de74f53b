/* Random access to the snapshots of a recording. */
#ifndef STALLTOP_RECORD_PLAYBACK_H
#define STALLTOP_RECORD_PLAYBACK_H

#include "stalltop/base/time_parse.h"
#include "stalltop/record/recorder.h"

/* A summary of consecutive snapshots, which is available without decoding them. */
struct segment {
	size_t first;
	unsigned count;
	uint64_t from_ns, to_ns; /* The wall times of its first and last snapshot. */
	unsigned worst;		 /* The index of the snapshot with the most stalled CPU time. */
	struct value worst_stalled_cpus;
	bool starts_run; /* A recorder started here, perhaps with a different scope. */

	/* The rest is private to record/. */
	int fd;
	uint64_t offset, frame_bytes;
	bool warned; /* Damage in it has been reported. */
};

struct recording_header {
	struct machine machine;
	struct recording_scope scope;
};

/* Callers may read the first members, but never change them. */
struct playback {
	struct recording_header header; /* Its scope is the narrowest that covers every run. */
	size_t count;			/* Of snapshots. */
	struct segment *segments;
	size_t segment_count;

	/* The rest is private to record/. */
	int fd;
	/* Lines that have no summary are compressed again into this file in memory, so that every
	 * segment is a small frame that can be decoded alone. */
	int reframed_fd;
	bool is_cut;				    /* The file has data after its last summary. */
	uint64_t tail_offset, reframed_tail_offset; /* Where that data starts in the two files. */
	const struct metrics *metrics;
	struct decoded_segment *cache;
	size_t newest; /* The slot of the cache that was used last. */
	const char **warnings;
	size_t warning_count, warnings_given;
	struct arena arena;
};

/* `path` is "-" for standard input. Returns NULL if the file is not a recording that this
 * version can read, or has no snapshot. */
struct playback *playback_open(const char *path, struct error *err);
void playback_close(struct playback *playback); /* Accepts NULL. */

/* Sets the metrics that recorded events are mapped to, which must be for the header's machine
 * and must outlive the playback. Call it once, before playback_find() or playback_snapshot(). */
void playback_bind(struct playback *playback, const struct metrics *metrics);

/* Returns the earliest and latest times, which after a clock change need not be the first and last.
 */
struct time_period playback_period(const struct playback *playback, uint64_t now_ns);

/* Returns the index of the first snapshot taken at or after that time, or else of the last. */
size_t playback_find(struct playback *playback, uint64_t wall_time_ns);

/* Returns a snapshot for the caller to release, or NULL if it is damaged. Reading in order is
 * fastest. */
const struct snapshot *playback_snapshot(struct playback *playback, size_t index);

/* Returns the next warning about the file that has not been returned yet, or NULL. */
const char *playback_next_warning(struct playback *playback);

#endif
