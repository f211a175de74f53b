/* Packing events into groups that the kernel really schedules. */
#ifndef STALLTOP_PERF_PACKING_H
#define STALLTOP_PERF_PACKING_H

#include "trial.h"

/* Adds the core type's groups to the plan, and the events that had to be left out. Returns the
 * outcome for cycles and instructions. Adds nothing unless they counted or the PMU was busy. */
enum trial_outcome pack_cpu_events(struct plan *plan, const struct trials *trials,
				   const struct plan_request *request);

/* Adds groups for the user's events that need no counter, after all others. Marks the user's events
 * that were not requested as pending, if the request may change. */
void pack_software_events(struct plan *plan, const struct plan_request *request);

/* How many events the always-on group would have if it were packed now. */
size_t pack_always_on_count(const struct trials *trials, const struct plan_request *request);

#endif
