/* One refresh of the live source, step by step. Everything here runs on the collector thread. */
#ifndef STALLTOP_COLLECT_COLLECTOR_H
#define STALLTOP_COLLECT_COLLECTOR_H

#include "stalltop/collect/collect.h"

struct monitor;

struct monitor *monitor_new(const struct collect_options *options, const struct demand *demand,
			    struct error *err);
void monitor_free(struct monitor *monitor); /* Accepts NULL. */

/* Ends the interval, and begins the next. */
struct snapshot *monitor_sample(struct monitor *monitor, const struct demand *demand);

/* Moves the counters to where they are needed now. Call it after each sample. */
void monitor_adjust(struct monitor *monitor, const struct demand *demand);

/* How often monitor_tick() has work within the interval, or 0. */
uint64_t monitor_tick_ns(const struct monitor *monitor, const struct demand *demand);
void monitor_tick(struct monitor *monitor, const struct demand *demand);

/* Adds stage two, or samples of tasks that have just turned busy, for the rest of the interval. */
void monitor_look_closer(struct monitor *monitor, const struct demand *demand);

/* Whether monitor_look_closer() has anything to do, and so is worth waking up for. */
bool monitor_can_look_closer(const struct monitor *monitor);

#endif
