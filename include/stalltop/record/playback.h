/* Random access to the snapshots of a recording. */
#ifndef STALLTOP_RECORD_PLAYBACK_H
#define STALLTOP_RECORD_PLAYBACK_H

#include "stalltop/base/time_parse.h"
#include "stalltop/record/recorder.h"

/* The summary of some consecutive snapshots. It is known without decoding them. */
struct segment {
	size_t first;
	unsigned count;
	uint64_t from_ns, to_ns; /* The wall times of its first and last snapshot. */
	unsigned worst;		 /* The index of the snapshot with the most stalled CPU time. */
	struct value worst_stalled_cpus;
	bool starts_run; /* A recorder started here, perhaps with a different scope. */
};

struct playback;

/* `path` is "-" for standard input. Returns NULL if the file is not a recording that this
 * version can read, or has no snapshot. */
struct playback *playback_open(const char *path, struct error *err);
void playback_close(struct playback *playback); /* Accepts NULL. */

const struct machine *playback_machine(const struct playback *playback);

/* If the file holds several runs, the narrowest scope that covers them all. */
const struct recording_scope *playback_scope(const struct playback *playback);
size_t playback_count(const struct playback *playback);
const struct segment *playback_segments(const struct playback *playback, size_t *count);

/* zstd cannot read past a frame that was left open. So before a recorder appends to a file that is
 * cut, it copies the file to `fd` with that frame closed. The copy returns 0 or -errno. */
bool playback_is_cut(const struct playback *playback);
int playback_copy_closed(const struct playback *playback, int fd);

/* Snapshots will be in the terms of these metrics, which are those of playback_machine(). Call it
 * once, before playback_find() or playback_read(). The metrics must outlive the playback. */
void playback_bind(struct playback *playback, const struct metrics *metrics);

/* The earliest and latest times. If the clock was set back, they need not be at the file's ends. */
struct time_period playback_period(const struct playback *playback, uint64_t now_ns);

/* The first snapshot taken at or after that time, or else the last. */
size_t playback_find(struct playback *playback, uint64_t wall_time_ns);

/* With threads or with processes for tasks, as far as the recording has the choice. The caller
 * releases it. NULL if that part is damaged. Reading in order is quickest. */
const struct snapshot *playback_read(struct playback *playback, size_t index, bool threads);

/* The next thing that was found wrong with the file, as a sentence, or NULL. Each is given once. */
const char *playback_next_warning(struct playback *playback);

#endif
