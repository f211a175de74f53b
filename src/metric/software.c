#include "software.h"

#include <linux/perf_event.h>

#include "sum.h"

struct software_event {
	size_t quantity, group, slot;
	const struct event *event;
};

struct software_events software_events_find(const struct model *model, const struct plan *plan,
					    struct arena *arena)
{
	const struct catalog *catalog = model->catalog;
	struct software_events events = {
		.list = arena_alloc(arena, catalog->user_event_count * sizeof(*events.list)),
	};

	for (size_t i = 0; i < catalog->quantity_names.count; i++) {
		const struct user_event *user =
			catalog_user_event(catalog, user_event_of(catalog, i));
		size_t slot;
		const struct group_plan *group =
			user ? plan_find_event(plan, user->event.name, &slot) : NULL;

		if (group && group->software)
			events.list[events.count++] =
				(struct software_event){ i, (size_t)(group - plan->groups), slot,
							 &group->events[slot] };
	}
	return events;
}

/* Tasks that came and went had no counters, but the scheduler has the commonest of the counts. */
static struct value of_exited_tasks(const struct event *event, const struct value *figures)
{
	const struct value cpu = figures[FIGURE_CPU_SECONDS];

	switch (event->type == PERF_TYPE_SOFTWARE ? event->config : PERF_COUNT_SW_MAX) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		return (struct value){ cpu.number * 1e9, cpu.quality };
	case PERF_COUNT_SW_PAGE_FAULTS:
		return figures[FIGURE_FAULTS];
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		return figures[FIGURE_SWITCHES];
	default:
		return value_absent(QUALITY_UNSUPPORTED);
	}
}

static struct value count_of(const struct software_event *event, const struct task_sample *task)
{
	double count = 0, enabled_ns = 0, running_ns = 0;

	for (size_t i = 0; i < task->reading_count; i++) {
		const struct reading *reading = &task->readings[i];

		if (reading->group != event->group)
			continue;
		count += (double)reading->counts[event->slot];
		enabled_ns += (double)reading->enabled_ns;
		running_ns += (double)reading->running_ns;
	}
	if (running_ns == 0)
		return value_absent(quality_worst(task->figures[FIGURE_COVERED_SECONDS].quality,
						  QUALITY_PENDING));
	if (running_ns >= WHOLE_SHARE * enabled_ns)
		return value_measured(count);
	return (struct value){ count * enabled_ns / running_ns, QUALITY_SCALED };
}

void software_events_read(const struct software_events *events, const struct task_sample *task,
			  struct value *quantities)
{
	for (size_t i = 0; i < events->count; i++) {
		const struct software_event *event = &events->list[i];

		quantities[event->quantity] = task->summed
						      ? of_exited_tasks(event->event, task->figures)
						      : count_of(event, task);
	}
}
