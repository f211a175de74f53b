/* Shares and searches plans. */
#include "stalltop/model/plan.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"

struct plan *plan_new(void)
{
	struct plan *plan = xcalloc(1, sizeof(*plan));

	atomic_init(&plan->references, 1);
	return plan;
}

const struct plan *plan_retain(const struct plan *plan)
{
	atomic_fetch_add(&((struct plan *)plan)->references, 1);
	return plan;
}

void plan_release(const struct plan *plan)
{
	struct plan *owned = (struct plan *)plan;

	if (!owned || atomic_fetch_sub(&owned->references, 1) > 1)
		return;
	free(owned->groups);
	free(owned->omitted);
	free(owned);
}

void plan_omit(struct plan *plan, unsigned core_type, const char *event_name, enum quality reason)
{
	struct omitted_event *omitted = ARRAY_PUSH(plan->omitted, plan->omitted_count);

	omitted->core_type = core_type;
	omitted->reason = reason;
	text_copy(omitted->name, sizeof(omitted->name), event_name);
}

const struct group_plan *plan_find_event(const struct plan *plan, const char *event_name,
					 size_t *slot)
{
	for (size_t i = 0; i < plan->group_count; i++)
		for (*slot = 0; *slot < plan->groups[i].count; ++*slot)
			if (strcmp(plan->groups[i].events[*slot].name, event_name) == 0)
				return &plan->groups[i];
	return NULL;
}

enum quality plan_absence(const struct plan *plan, unsigned core_type, const char *event_name)
{
	if (plan->fallback == FALLBACK_PARANOID || plan->fallback == FALLBACK_SECCOMP ||
	    plan->fallback == FALLBACK_SECURITY_POLICY)
		return QUALITY_DENIED;

	for (size_t i = 0; i < plan->omitted_count; i++) {
		const struct omitted_event *omitted = &plan->omitted[i];

		if (omitted->core_type == core_type && strcmp(omitted->name, event_name) == 0)
			return omitted->reason;
	}
	return QUALITY_UNSUPPORTED;
}

const char *counters_name(enum counters counters)
{
	static const char *const names[] = {
		[COUNTERS_AUTO] = "auto",
		[COUNTERS_HARDWARE] = "hardware",
		[COUNTERS_SOFTWARE] = "software",
		[COUNTERS_PROC] = "proc",
	};

	return names[counters];
}
