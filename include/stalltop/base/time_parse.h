/* Times as people type them. */
#ifndef STALLTOP_BASE_TIME_PARSE_H
#define STALLTOP_BASE_TIME_PARSE_H

#include <stdint.h>

#include "stalltop/base/error.h"

/* What a time is relative to. All are wall times, since the epoch. */
struct time_period {
	uint64_t now_ns;	 /* Offsets count from here. */
	uint64_t from_ns, to_ns; /* The period that is of interest. */
};

/* Takes, in any case and with blanks around it:
 * - "14:05" or "14:05:30", in local time. Of all the days, it means the one that puts it within
 *   the period, or else closest to it; of several, the one closest to now.
 * - "2026-03-01", which "T" or a blank and a time may follow, and then "Z" or "+01:00".
 * - "+5m", "-30s" or "+1h30m", with the units s, m, h and d. It stops at the epoch.
 * Returns 0, or -EINVAL with `err` filled. */
int time_parse(const char *text, struct time_period period, uint64_t *wall_time_ns,
	       struct error *err);

#endif
