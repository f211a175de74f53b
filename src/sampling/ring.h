/* One perf ring buffer, and the sampling events that write to it. */
#ifndef STALLTOP_SAMPLING_RING_H
#define STALLTOP_SAMPLING_RING_H

#include <linux/perf_event.h>

#include "stalltop/sampling/records.h"

struct ring_target {
	pid_t tid;
	int cpu;	/* -1 is any. */
	size_t bytes;	/* The least that the buffer must hold. */
	unsigned limit; /* The event stops after this many samples, unless it is 0. */
};

struct ring {
	struct perf_event_attr attr;
	struct ring_target target;
	struct record_layout layout;
	int *fds; /* The first owns the buffer. */
	size_t fd_count;
	struct perf_event_mmap_page *header;
	const char *data;
	size_t data_bytes; /* A power of two. */
};

/* Sampling begins at once, unless `attr` has `enable_on_exec`. Returns 0 or -errno. */
int ring_open(struct ring *ring, const struct perf_event_attr *attr, struct ring_target target);
void ring_close(struct ring *ring);

/* Samples another thread into a ring that is bound to a CPU. Returns 0 or -errno. */
int ring_add_thread(struct ring *ring, pid_t tid);

/* Removes and returns the oldest record, which the caller frees, or NULL if there is none. */
struct raw_record *ring_read(struct ring *ring);

/* Returns the CPU time that the ring's timers have counted, which includes time without samples.
 * Returns 0 for any other event. */
uint64_t ring_timer_ns(const struct ring *ring);

#endif
