/* One refresh of the live source, step by step. Everything here runs on the collector thread. */
#ifndef STALLTOP_COLLECT_COLLECTOR_H
#define STALLTOP_COLLECT_COLLECTOR_H

#include "stalltop/collect/collect.h"

struct collector;

struct collector *collector_new(const struct collect_options *options, const struct demand *demand,
				struct error *err);
void collector_free(struct collector *collector); /* Accepts NULL. */

/* Ends the interval, and begins the next. */
struct snapshot *collector_sample(struct collector *collector, const struct demand *demand);

/* Moves the counters to where they are needed now. Call it after each sample. */
void collector_adjust(struct collector *collector, const struct demand *demand);

/* How often collector_tick() has work within the interval, or 0. */
uint64_t collector_tick_ns(const struct collector *collector, const struct demand *demand);
void collector_tick(struct collector *collector, const struct demand *demand);

/* Adds stage two, or samples of tasks that have just turned busy, for the rest of the interval. */
void monitor_drill_down(struct collector *collector, const struct demand *demand);

/* Whether monitor_drill_down() has anything to do, and so is worth waking up for. */
bool monitor_can_drill_down(const struct collector *collector);

#endif
