/* What a CPU's formulas need, and can give, once a plan has left out the events that this machine
 * lacks. An either() then falls back to its next alternative. */
#ifndef STALLTOP_METRIC_EVENT_CHOICE_H
#define STALLTOP_METRIC_EVENT_CHOICE_H

#include "stalltop/metric/metrics.h"
#include "stalltop/model/plan.h"

/* Fills `events` with the best that remain for a set. `plan` may be NULL. Returns false if some had
 * to be left out for lack of room. */
bool metrics_choose_set(const struct metrics *metrics, const struct plan *plan, unsigned core_type,
			unsigned set, struct event_set *events);

/* Returns whether a test workload has to move the event, given that those in `moved` count and no
 * others do. That is so if a quantity on which verdicts rest would otherwise be 0. */
bool metrics_event_must_move(const struct metrics *metrics, const struct plan *plan,
			     unsigned core_type, const char *event, const struct event_list *moved);

/* Returns what backend_pct is a share of, "slots" or "cycles", or NULL if it is unsupported. */
const char *metrics_backend_basis(const struct metrics *metrics, const struct plan *plan);

/* Returns whether the plan counts both backend stalls and last-level misses. If not, the estimate
 * from timer samples fills in. */
bool metrics_count_memory_stalls(const struct metrics *metrics, const struct plan *plan);

#endif
