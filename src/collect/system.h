/* The machine as a whole. */
#ifndef STALLTOP_COLLECT_SYSTEM_H
#define STALLTOP_COLLECT_SYSTEM_H

#include "census.h"

struct system_watch {
	struct odometer busy_ticks, steal_ticks, thermal_events, switches, forks, own_cpu_ns;
	bool no_thermal_counts;
};

void system_watch_init(struct system_watch *watch);

/* Fills the snapshot's `system` and most of its `cost`, and adds a note on whatever slows the whole
 * machine. */
void system_watch_sample(struct system_watch *watch, const struct census *census,
			 struct snapshot *snapshot);

/* Whether the CPUs have done next to nothing since the last sample. */
bool system_watch_is_quiet(const struct system_watch *watch, const struct census *census);

#endif
