/* Reads a clock. */
#include "stalltop/base/clock.h"

uint64_t clock_read_ns(clockid_t clock)
{
	struct timespec time;

	if (clock_gettime(clock, &time) < 0)
		return 0;
	return timespec_to_ns(time);
}
