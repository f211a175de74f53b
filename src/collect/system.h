/* Measures the machine as a whole, and stalltop's own CPU time. */
#ifndef STALLTOP_COLLECT_SYSTEM_H
#define STALLTOP_COLLECT_SYSTEM_H

#include "delta_counter.h"
#include "stalltop/model/snapshot.h"

struct system_watch {
	struct delta_counter busy_ticks, steal_ticks, thermal_events, switches, forks, own_cpu_ns;
	bool has_ticks, no_thermal_counts;
};

void system_watch_init(struct system_watch *watch);

/* Converts what a count of /proc/stat gained. The result is absent if the count went back, or
 * gained more than the CPUs could have done, as can happen where a container emulates the file. */
struct value system_ticks_seconds(const struct delta_counter *ticks, unsigned cpu_count,
				  uint64_t interval_ns);

/* Reads the machine's totals, and returns when. That is the end of the snapshot's interval. */
uint64_t system_watch_read(struct system_watch *watch);

/* Fills the snapshot's `system`, apart from the count of processes, and the CPU time of its `cost`.
 * Adds a note on whatever slows the whole machine or hides a part of it. */
void system_watch_sample(struct system_watch *watch, struct snapshot *snapshot);

/* Whether the CPUs have done next to nothing since the last sample. */
bool system_watch_is_quiet(const struct system_watch *watch);

#endif
