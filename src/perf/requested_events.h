/* The user's events that a plan is asked for. */
#ifndef STALLTOP_PERF_REQUESTED_EVENTS_H
#define STALLTOP_PERF_REQUESTED_EVENTS_H

#include "trial.h"

/* Those that need a counter of one core type. Events that formulas use together are adjacent. */
struct requested_events {
	size_t count;
	struct event events[MAX_USER_EVENTS];
	bool with_next[MAX_USER_EVENTS];
};

void requested_events_gather(struct requested_events *requested, const struct plan_request *request,
			     unsigned core_type);

/* Adds groups for those that need no counter, and says why the rest of the CPU's events's are
 * missing. */
void requested_events_finish_plan(struct plan *plan, const struct plan_request *request);

#endif
