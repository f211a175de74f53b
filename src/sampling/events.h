/* The perf events and the rings behind a sampler's targets. */
#ifndef STALLTOP_SAMPLING_EVENTS_H
#define STALLTOP_SAMPLING_EVENTS_H

#include "ring.h"
#include "stalltop/sampling/sampler.h"

struct sampling_event {
	int fd;
	uint64_t id; /* As its records have it, and those of the tasks that inherit it. */
	enum {
		EVENT_TIMER,
		EVENT_MISSES,
		/* The kernel maps no ring for an inherited event unless it is bound to a CPU. So
		 * these write to one ring for each CPU, which an event that never fires owns. */
		EVENT_RING_OWNER
	} role;
	int cpu;		       /* -1 is any. */
	struct sampling_target target; /* As it is in force. A ring's owner has none. */
	struct ring ring;	       /* Zeroed if the event is inherited. */
	uint64_t counted_ns;	       /* A timer's count when it was last read. */
	/* For inferring kernel time: a count at which it expired, and its records since. */
	uint64_t expired_ns, records;
	unsigned last_cpu;
};

/* Starts zeroed, apart from `options`. */
struct sampling_events {
	struct sampler_options options;
	struct sampling_event *list; /* In the order of their IDs. */
	size_t count;
	double elapsed_ns; /* What the timers had counted when they were last read, scaled. */
};

/* Returns 0 or -errno. After a failure the target has no event. */
int events_open(struct sampling_events *events, const struct sampling_target *target);

/* Returns false if the event has to be opened again to serve the target. */
bool event_suits(const struct sampling_events *events, const struct sampling_event *event,
		 const struct sampling_target *target);

/* Changes the period, the scale and the pause. The event's ring should be empty. */
void events_update(struct sampling_events *events, struct sampling_event *event,
		   const struct sampling_target *target);

void events_read_timer(struct sampling_events *events, struct sampling_event *event);

/* Closes the event, but leaves its removal from the list to the caller. */
void events_close(struct sampling_events *events, struct sampling_event *event);

struct sampling_event *events_find(const struct sampling_events *events, uint64_t id);

#endif
