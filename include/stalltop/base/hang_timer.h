/* Detects a thread or a process that hangs in the kernel, as on an unresponsive file system. */
#ifndef STALLTOP_BASE_HANG_TIMER_H
#define STALLTOP_BASE_HANG_TIMER_H

#include <stdbool.h>

#include "stalltop/base/clock.h"

#define HANG_CHECK_MS 100
#define HANG_LIMIT_S 5

/* Starts zeroed, apart from the CPU clock of what it watches. */
struct hang_timer {
	clockid_t clock;
	uint64_t cpu_ns;
	unsigned idle_ms;
};

/* Call it after each wait of HANG_CHECK_MS. Returns true after HANG_LIMIT_S without CPU time. It
 * counts the waits, because wall time also passes while stalltop is suspended. */
static inline bool hang_timer_expired(struct hang_timer *timer)
{
	const uint64_t cpu_ns = clock_read_ns(timer->clock);

	timer->idle_ms = cpu_ns == timer->cpu_ns ? timer->idle_ms + HANG_CHECK_MS : 0;
	timer->cpu_ns = cpu_ns;
	return timer->idle_ms >= HANG_LIMIT_S * 1000;
}

#endif
