/* One perf ring buffer. */
#ifndef STALLTOP_SAMPLING_RING_H
#define STALLTOP_SAMPLING_RING_H

#include <linux/perf_event.h>

#include "stalltop/sampling/records.h"

/* A zeroed one is empty, and may be read and unmapped. */
struct ring {
	struct record_layout layout;
	struct perf_event_mmap_page *header;
	const char *data;
	size_t data_bytes; /* A power of two. */
};

/* Maps a buffer of at least `bytes` for an event that was opened with `attr`. Returns 0 or
 * -errno. */
int ring_map(struct ring *ring, int fd, const struct perf_event_attr *attr, size_t bytes);
void ring_unmap(struct ring *ring);

/* Removes and returns the oldest record, which the caller frees, or NULL if there is none. */
struct raw_record *ring_read(struct ring *ring);

#endif
