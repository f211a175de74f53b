/* The steps of one refresh of the live source. They all run on the collector's thread. */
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

/* For the rest of the interval, starts the drill-down, or samples tasks that have turned busy. */
void collector_drill_down(struct collector *collector, const struct demand *demand);

/* Whether collector_drill_down() has anything to do, and so is worth waking up for. */
bool collector_can_drill_down(const struct collector *collector);

#endif
