#include "packing.h"

#include <linux/perf_event.h>

#include "requested_events.h"

/* Cycles and instructions: without both there is no IPC. */
#define ESSENTIAL_EVENTS 2

/* An leader and three events. Smaller groups would be too many to take turns. */
#define SMALLEST_USEFUL_GROUP 4

static struct group_plan group_of(const struct trials *trials, unsigned set,
				  const struct event *events, size_t count)
{
	struct group_plan group = { .core_type = trials->core_type, .set = set };

	for (; group.count < count && group.count < GROUP_MAX_EVENTS; group.count++)
		group.events[group.count] = events[group.count];
	return group;
}

/* An event that this PMU lacks or forbids goes into `plan`, if there is one. */
static bool is_available(struct plan *plan, const struct trials *trials, const struct event *event)
{
	const enum quality quality = trial_availability(trials, event);

	if (plan && quality != QUALITY_MEASURED)
		plan_omit(plan, trials->core_type, event->name, quality);
	return quality == QUALITY_MEASURED;
}

static struct event_set available_events(struct plan *plan, const struct trials *trials,
					 const struct event_set *set, size_t taken_for_granted)
{
	struct event_set available = { 0 };

	for (size_t i = 0; i < set->count; i++)
		if (i < taken_for_granted || is_available(plan, trials, &set->events[i]))
			available.events[available.count++] = set->events[i];
	return available;
}

static void drop_unavailable(struct plan *plan, const struct trials *trials,
			     struct requested_events *requested)
{
	size_t kept = 0;

	for (size_t i = 0; i < requested->count; i++) {
		if (is_available(plan, trials, &requested->events[i])) {
			requested->with_next[kept] = requested->with_next[i];
			requested->events[kept++] = requested->events[i];
		} else if (kept > 0) {
			requested->with_next[kept - 1] &= requested->with_next[i];
		}
	}
	requested->count = kept;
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

/* Adds all of the events or none. */
static bool try_adding_all(const struct trials *trials, struct group_plan *group,
			   const struct event *events, size_t count)
{
	if (group->count + count > GROUP_MAX_EVENTS)
		return false;
	for (size_t i = 0; i < count; i++)
		group->events[group->count++] = events[i];
	if (trial_run(trials, group) == TRIAL_COUNTS)
		return true;
	group->count -= count;
	return false;
}

static bool try_adding(const struct trials *trials, struct group_plan *group,
		       const struct event *event)
{
	return try_adding_all(trials, group, event, 1);
}

/* How many of the wishes from `first` on belong together. */
static size_t cluster_size(const struct requested_events *requested, size_t first)
{
	size_t size = 1;

	while (requested->with_next[first + size - 1])
		size++;
	return size;
}

/* The main set, with the user's events that fit just after the essentials: what someone asked for
 * by name is the last to be scaled. The others stay in `wishes`. */
static struct event_set main_set(struct plan *plan, const struct trials *trials,
				 const struct plan_request *request,
				 struct requested_events *requested)
{
	const struct event_set usual = available_events(
		plan, trials, &request->cpu_events->sets[trials->core_type][SET_MAIN],
		ESSENTIAL_EVENTS);
	struct group_plan first = group_of(trials, SET_MAIN, usual.events, ESSENTIAL_EVENTS);
	struct event_set main = { 0 };
	size_t left = 0;

	requested_events_gather(requested, request, trials->core_type);
	drop_unavailable(plan, trials, requested);
	for (size_t at = 0, size; at < requested->count; at += size) {
		size = cluster_size(requested, at);
		if (usual.count - ESSENTIAL_EVENTS + first.count + size <= SET_MAX_EVENTS &&
		    try_adding_all(trials, &first, &requested->events[at], size))
			continue;
		for (size_t i = at; i < at + size; i++) {
			requested->with_next[left] = requested->with_next[i];
			requested->events[left++] = requested->events[i];
		}
	}
	requested->count = left;
	for (size_t i = 0; i < first.count; i++)
		main.events[main.count++] = first.events[i];
	for (size_t i = ESSENTIAL_EVENTS; i < usual.count; i++)
		main.events[main.count++] = usual.events[i];
	return main;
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
struct packer {
	struct plan *plan;
	const struct trials *trials;
	size_t limit;
	struct group_plan group;
};

static void close_group(struct packer *packer)
{
	if (packer->group.count > 1)
		*ARRAY_PUSH(packer->plan->groups, packer->plan->group_count) = packer->group;
	packer->group.count = 1;
}

/* Puts all of the events into the open group, or else into a new one. */
static bool pack_together(struct packer *packer, const struct event *events, size_t count)
{
	struct group_plan next = packer->group;

	if (next.count + count <= packer->limit &&
	    try_adding_all(packer->trials, &packer->group, events, count))
		return true;
	next.count = 1;
	if (packer->group.count == 1 || !try_adding_all(packer->trials, &next, events, count))
		return false;
	close_group(packer);
	packer->group = next;
	return true;
}

static void pack_each(struct packer *packer, const struct event *events, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++)
		if (!pack_together(packer, &events[i], 1))
			plan_omit(packer->plan, packer->trials->core_type, events[i].name,
				  QUALITY_NOT_SCHEDULED);
}

static void pack_requested_events(struct packer *packer, const struct requested_events *requested)
{
	for (size_t at = 0, size; at < requested->count; at += size) {
		size = cluster_size(requested, at);
		if (size == 1 || !pack_together(packer, &requested->events[at], size))
			pack_each(packer, requested->events, at, at + size);
	}
}

static enum trial_outcome try_essentials(const struct trials *trials, const struct event_set *main)
{
	const struct group_plan both = group_of(trials, SET_MAIN, main->events, ESSENTIAL_EVENTS);
	const struct group_plan instructions = group_of(trials, SET_MAIN, &main->events[1], 1);
	const enum trial_outcome outcome = trial_run(trials, &both);

	return outcome == TRIAL_COUNTS ? trial_run(trials, &instructions) : outcome;
}

enum trial_outcome pack_cpu_events(struct plan *plan, const struct trials *trials,
				   const struct plan_request *request)
{
	const struct event_set *sets = request->cpu_events->sets[trials->core_type];
	const enum trial_outcome outcome = try_essentials(trials, &sets[SET_MAIN]);

	if (outcome != TRIAL_COUNTS && outcome != TRIAL_NEVER_RUNS)
		return outcome;

	struct requested_events requested;
	const struct event_set main = main_set(plan, trials, request, &requested);
	const struct group_plan always_on = pack_always_on(trials, &main);
	struct packer packer = { plan, trials, rotating_limit(trials, &always_on),
				 group_of(trials, SET_MAIN, main.events, 1) };

	*ARRAY_PUSH(plan->groups, plan->group_count) = always_on;
	pack_each(&packer, main.events, always_on.count, main.count);
	pack_requested_events(&packer, &requested);
	close_group(&packer);
	for (unsigned i = SET_MAIN + 1; i < request->cpu_events->set_count; i++) {
		const struct event_set set = available_events(plan, trials, &sets[i], 1);

		packer.group = group_of(trials, i, set.events, 1);
		pack_each(&packer, set.events, 1, set.count);
		close_group(&packer);
	}
	return outcome;
}

size_t pack_always_on_count(const struct trials *trials, const struct plan_request *request)
{
	struct requested_events requested;
	const struct event_set main = main_set(NULL, trials, request, &requested);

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
