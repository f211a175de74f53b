/* Tells when a count was read. A rate divides by the time between two reads, so a read is repeated
 * if stalltop was preempted, throttled or stopped before it could look at the clock:
 *
 *	do
 *		read();
 *	while (read_timer_retry(&timer));
 */
#ifndef STALLTOP_PROC_READ_TIMER_H
#define STALLTOP_PROC_READ_TIMER_H

#include <stdbool.h>

#include "stalltop/base/clock.h"

/* This is about one scheduler tick, by which CPU clocks lag anyway. */
#define READ_MAX_NS (4 * NS_PER_MS)

/* One timer can serve a series of reads. */
struct read_timer {
	uint64_t now_ns;
	bool retried;
};

static inline struct read_timer read_timer_start(void)
{
	return (struct read_timer){ .now_ns = clock_now_ns() };
}

/* Asks for one retry at most, since a read may simply be slow. */
static inline bool read_timer_retry(struct read_timer *timer)
{
	const uint64_t before_ns = timer->now_ns;

	timer->now_ns = clock_now_ns();
	timer->retried = !timer->retried && timer->now_ns - before_ns > READ_MAX_NS;
	return timer->retried;
}

#endif
