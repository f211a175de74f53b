#include "requested_events.h"

#include <errno.h>
#include <linux/perf_event.h>

#include "stalltop/base/kernel.h"

#include "resolve.h"

static bool resolve(const struct plan_request *request, unsigned core_type, size_t index,
		    struct event *event)
{
	const struct user_event *user = &request->cpu_events->user_events[index];
	const struct event *named = request->cpu_events->named[core_type][index];
	const struct resolver resolver = { PMU_DIR, request->machine, core_type };
	struct error unused;

	if (!named)
		return event_resolve(&resolver, user, event, &unused) == 0;
	*event = *named;
	text_copy(event->name, sizeof(event->name), user->event.name);
	return true;
}

static bool needs_counter(const struct event *event)
{
	return event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE ||
	       event->type == PERF_TYPE_RAW;
}

/* Grows `cluster` by all that the shown columns tie to it. */
static event_mask cluster_of(const struct plan_request *request, event_mask cluster)
{
	for (event_mask before = 0; before != cluster;) {
		before = cluster;
		for (size_t i = 0; i < request->cpu_events->co_scheduled_count; i++) {
			const event_mask bundle = request->cpu_events->co_scheduled[i];

			if ((bundle & cluster) && !(bundle & ~request->events))
				cluster |= bundle;
		}
	}
	return cluster;
}

void requested_events_gather(struct requested_events *requested, const struct plan_request *request,
			     unsigned core_type)
{
	*requested = (struct requested_events){ 0 };
	for (event_mask left = request->events; left;) {
		const event_mask cluster = cluster_of(request, left & -left);

		for (size_t i = 0; i < request->cpu_events->user_event_count; i++) {
			struct event event;

			if (!(cluster >> i & 1) || !resolve(request, core_type, i, &event) ||
			    !needs_counter(&event))
				continue;
			requested->with_next[requested->count] = true;
			requested->events[requested->count++] = event;
		}
		if (requested->count > 0)
			requested->with_next[requested->count - 1] = false;
		left &= ~cluster;
	}
}

/* Without kernel mode these open, and stay at 0. */
static bool happens_in_kernel(const struct event *event)
{
	if (event->type != PERF_TYPE_SOFTWARE)
		return event->type == PERF_TYPE_TRACEPOINT;
	return event->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	       event->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
	       event->config == PERF_COUNT_SW_CGROUP_SWITCHES;
}

static void add_software(struct plan *plan, const struct machine *machine,
			 const struct event *event)
{
	const struct trials trials = { .machine = machine, .kernel_mode = plan->kernel_mode };
	const enum quality quality = happens_in_kernel(event) && !plan->kernel_mode
					     ? QUALITY_DENIED
					     : trial_availability(&trials, event);
	struct group_plan *last = plan->group_count ? &plan->groups[plan->group_count - 1] : NULL;

	if (quality != QUALITY_MEASURED) {
		plan_omit(plan, 0, event->name, quality);
		return;
	}
	if (!last || !last->software || last->count == GROUP_MAX_EVENTS) {
		last = ARRAY_PUSH(plan->groups, plan->group_count);
		*last = (struct group_plan){ .set = SET_MAIN, .software = true };
	}
	last->events[last->count++] = *event;
}

void requested_events_finish_plan(struct plan *plan, const struct plan_request *request)
{
	const struct cpu_events *cpu_events = request->cpu_events;

	for (size_t i = 0;
	     cpu_events && i < cpu_events->user_event_count && plan->counters != COUNTERS_PROC;
	     i++) {
		const bool asked = request->events >> i & 1;
		struct event event;

		if (!asked && request->events_may_change)
			plan_omit(plan, 0, cpu_events->user_events[i].event.name, QUALITY_PENDING);
		if (asked && resolve(request, 0, i, &event) && !needs_counter(&event))
			add_software(plan, request->machine, &event);
	}
}
