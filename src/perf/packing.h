/* Packing the CPU's events's events into groups that run. */
#ifndef STALLTOP_PERF_PACKING_H
#define STALLTOP_PERF_PACKING_H

#include "trial.h"

/* Adds the core type's groups to the plan, and the events that it has to leave out. Returns how the
 * smallest useful group fared. Unless that counted or only lacked a turn, it adds nothing. */
enum trial_outcome pack_cpu_events(struct plan *plan, const struct trials *trials,
				   const struct plan_request *request);

/* How many events the always-on group would have if it were packed now. */
size_t pack_always_on_count(const struct trials *trials, const struct plan_request *request);

#endif
