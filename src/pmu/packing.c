#include "packing.h"

#include <errno.h>
#include <linux/perf_event.h>

#include "stalltop/text.h"
#include "sysfs.h"

/* Cycles and instructions: without both there is no IPC. */
#define ESSENTIAL_EVENTS 2

/* An anchor and three events. Smaller groups would be too many to take turns. */
#define SMALLEST_USEFUL_GROUP 4

static struct group_plan group_of(const struct trials *trials, unsigned set,
				  const struct event *events, size_t count)
{
	struct group_plan group = { .core_type = trials->core_type, .set = set };

	for (; group.count < count && group.count < GROUP_MAX_EVENTS; group.count++)
		group.events[group.count] = events[group.count];
	return group;
}

static void omit(struct plan *plan, const struct trials *trials, const struct event *event,
		 enum quality reason)
{
	if (!plan)
		return;

	struct omitted_event *omitted = ARRAY_PUSH(plan->omitted, plan->omitted_count);

	omitted->core_type = trials->core_type;
	omitted->reason = reason;
	text_copy(omitted->name, sizeof(omitted->name), event->name);
}

/* Asking for the event alone tells one that does not exist from one that does not fit. */
static int open_alone(const struct trials *trials, const struct event *event)
{
	const struct group_plan alone = group_of(trials, 0, event, 1);
	const struct group_target self = { .cpu = -1,
					   .kernel_mode = trials->kernel_mode,
					   .disabled = true };
	struct group group;
	const int result = group_open(&group, &alone, trials->machine, &self);

	group_close(&group);
	return result;
}

/* The set without what this PMU lacks or forbids, which goes into `plan` if there is one. */
static struct event_set available_events(struct plan *plan, const struct trials *trials,
					 const struct event_set *set, size_t taken_for_granted)
{
	const struct core_type *type = &trials->machine->core_types[trials->core_type];
	struct event_set available = { 0 };

	for (size_t i = 0; i < set->count; i++) {
		const struct event *event = &set->events[i];
		int result = 0;

		if (i >= taken_for_granted)
			result = sysfs_disowns_event(type, event) ? -ENOENT
								  : open_alone(trials, event);
		if (result == 0)
			available.events[available.count++] = *event;
		else
			omit(plan, trials, event,
			     result == -EACCES ? QUALITY_DENIED : QUALITY_UNSUPPORTED);
	}
	return available;
}

/* Shrinks until the group runs. If not even the essentials do, another program holds the PMU: then
 * the group waits, as large as the kernel accepts. */
static struct group_plan pack_always_on(const struct trials *trials, const struct event_set *set)
{
	struct group_plan group = group_of(trials, SET_MAIN, set->events, set->count);
	size_t accepted = 0;

	group.always_on = true;
	for (; group.count >= ESSENTIAL_EVENTS; group.count--) {
		const enum trial_outcome outcome = trial_run(trials, &group);

		if (outcome == TRIAL_COUNTS)
			return group;
		if (outcome == TRIAL_NEVER_RUNS && accepted == 0)
			accepted = group.count;
	}
	group.count = accepted ? accepted : ESSENTIAL_EVENTS;
	return group;
}

static bool try_adding(const struct trials *trials, struct group_plan *group,
		       const struct event *event)
{
	if (group->count == GROUP_MAX_EVENTS)
		return false;
	group->events[group->count++] = *event;
	if (trial_run(trials, group) == TRIAL_COUNTS)
		return true;
	group->count--;
	return false;
}

/* Only Arm's counters are all alike, so only there does a group's size say whether it fits. */
static size_t rotating_limit(const struct trials *trials, const struct group_plan *always_on)
{
	if (!trials->spare_always_on ||
	    trials->machine->core_types[trials->core_type].vendor != VENDOR_ARM)
		return GROUP_MAX_EVENTS;

	const size_t total =
		ESSENTIAL_EVENTS + pmu_spare_counters(trials->machine, trials->core_type);

	return total >= always_on->count + SMALLEST_USEFUL_GROUP ? total - always_on->count
								 : GROUP_MAX_EVENTS;
}

/* Fills one group after another, in order, so that events which belong together stay together. */
static void pack_rotating(struct plan *plan, const struct trials *trials, unsigned index,
			  const struct event_set *set, size_t first, size_t limit)
{
	const struct group_plan anchor_only = group_of(trials, index, set->events, 1);
	struct group_plan group = anchor_only;

	for (size_t i = first; i < set->count; i++) {
		if (group.count < limit && try_adding(trials, &group, &set->events[i]))
			continue;

		struct group_plan next = anchor_only;

		if (group.count == 1 || !try_adding(trials, &next, &set->events[i])) {
			omit(plan, trials, &set->events[i], QUALITY_NOT_SCHEDULED);
			continue;
		}
		*ARRAY_PUSH(plan->groups, plan->group_count) = group;
		group = next;
	}
	if (group.count > 1)
		*ARRAY_PUSH(plan->groups, plan->group_count) = group;
}

static enum trial_outcome try_essentials(const struct trials *trials, const struct event_set *main)
{
	const struct group_plan both = group_of(trials, SET_MAIN, main->events, ESSENTIAL_EVENTS);
	const struct group_plan instructions = group_of(trials, SET_MAIN, &main->events[1], 1);
	const enum trial_outcome outcome = trial_run(trials, &both);

	return outcome == TRIAL_COUNTS ? trial_run(trials, &instructions) : outcome;
}

enum trial_outcome pack_menu(struct plan *plan, const struct trials *trials,
			     const struct event_menu *menu)
{
	const struct event_set *sets = menu->sets[trials->core_type];
	const enum trial_outcome outcome = try_essentials(trials, &sets[SET_MAIN]);

	if (outcome != TRIAL_COUNTS && outcome != TRIAL_NEVER_RUNS)
		return outcome;

	const struct event_set main =
		available_events(plan, trials, &sets[SET_MAIN], ESSENTIAL_EVENTS);
	const struct group_plan always_on = pack_always_on(trials, &main);
	const size_t limit = rotating_limit(trials, &always_on);

	*ARRAY_PUSH(plan->groups, plan->group_count) = always_on;
	pack_rotating(plan, trials, SET_MAIN, &main, always_on.count, limit);
	for (unsigned i = SET_MAIN + 1; i < menu->set_count; i++) {
		const struct event_set set = available_events(plan, trials, &sets[i], 1);

		pack_rotating(plan, trials, i, &set, 1, limit);
	}
	return outcome;
}

size_t pack_always_on_count(const struct trials *trials, const struct event_menu *menu)
{
	const struct event_set main = available_events(
		NULL, trials, &menu->sets[trials->core_type][SET_MAIN], ESSENTIAL_EVENTS);

	return pack_always_on(trials, &main).count;
}

unsigned pmu_spare_counters(const struct machine *machine, unsigned core_type)
{
	static const struct event essentials[] = {
		{ .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES },
		{ .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS },
	};
	struct trials trials;

	trials_begin(&trials, machine, core_type, false);

	struct group_plan group = group_of(&trials, SET_MAIN, essentials, ESSENTIAL_EVENTS);

	/* Every PMU counts instructions, and on any of its general counters. */
	while (try_adding(&trials, &group, &essentials[1]))
		continue;
	trials_end(&trials);
	return (unsigned)group.count - ESSENTIAL_EVENTS;
}
