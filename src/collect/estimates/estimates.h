/* Samples the machine's busy time in proportion, whichever task has it, and estimates from the
 * samples where each row's time goes. doc/estimate.md says how. */
#ifndef STALLTOP_COLLECT_ESTIMATES_ESTIMATES_H
#define STALLTOP_COLLECT_ESTIMATES_ESTIMATES_H

#include "../process_table.h"
#include "stalltop/collect/collect.h"

struct estimates;

/* `refresh` must outlive the result. The timers on threads take at most `descriptors`. */
struct estimates *estimates_new(const struct collect_options *options,
				const struct refresh *refresh, size_t descriptors);
void estimates_free(struct estimates *estimates); /* Accepts NULL. */

/* Returns whether figures are estimated under the present plan. */
bool estimates_are_made(const struct estimates *estimates);

/* Returns when estimates_tick() is next due, or 0 while nothing is sampled. */
uint64_t estimates_next_tick_ns(const struct estimates *estimates);
void estimates_tick(struct estimates *estimates);

/* Call it within an interval in which the machine is not quiet. It samples what has turned busy. */
void estimates_catch_up(struct estimates *estimates);

/* These end an interval, in this order. The first takes the last samples, and may add short-lived
 * tasks to the snapshot. The second sets the figures of all its rows, waiting for a moment at most,
 * and places the timers for the next. */
void estimates_follow_scan(struct estimates *estimates);
void estimates_add(struct estimates *estimates);

#endif
