/* The machine as a whole. */
#ifndef STALLTOP_COLLECT_SYSTEM_H
#define STALLTOP_COLLECT_SYSTEM_H

#include "stalltop/collect/process_table.h"

struct system_watch {
	struct delta_counter busy_ticks, steal_ticks, thermal_events, switches, forks, own_cpu_ns;
	bool has_ticks, no_thermal_counts;
};

void system_watch_init(struct system_watch *watch);

/* What a count of /proc/stat gained. Absent if it went back, or leapt by more than the CPUs could
 * have done, as a container's made-up file can. */
struct value system_ticks_seconds(const struct delta_counter *ticks, unsigned cpu_count,
				  uint64_t interval_ns);

/* Reads the machine's totals, and returns when. That is the end of the snapshot's interval. */
uint64_t system_watch_read(struct system_watch *watch, struct scanner *scanner);

/* Fills the snapshot's `system` and most of its `cost`, and adds a note on whatever slows the whole
 * machine or hides part of it. */
void system_watch_sample(struct system_watch *watch, const struct process_table *table,
			 struct snapshot *snapshot);

/* Whether the CPUs have done next to nothing since the last sample. */
bool system_watch_is_quiet(const struct system_watch *watch, const struct process_table *table);

#endif
