/* Time, in nanoseconds. */
#ifndef STALLTOP_BASE_CLOCK_H
#define STALLTOP_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* Returns 0 if the clock cannot be read, as with the CPU clock of a process that has exited. */
uint64_t clock_read_ns(clockid_t clock);

static inline uint64_t clock_now_ns(void)
{
	return clock_read_ns(CLOCK_MONOTONIC);
}

static inline uint64_t timespec_to_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static inline struct timespec ns_to_timespec(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };
}

static inline double ns_to_seconds(uint64_t ns)
{
	return (double)ns / (double)NS_PER_S;
}

#endif
