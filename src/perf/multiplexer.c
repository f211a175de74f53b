/* Opens, schedules and reads the multiplexed groups of one target. */
#include "stalltop/perf/multiplexer.h"

#include <stdlib.h>

struct multiplexed_group {
	struct task_counters *counters; /* NULL while it is closed. */
	bool selected, enabled;
	bool unread; /* It has been enabled at some time since the last read. */
};

struct multiplexer {
	const struct machine *machine;
	const struct plan *plan;
	struct group_target target;
	struct multiplexed_group groups[]; /* By the plan's index. */
};

bool multiplexer_is_needed(const struct plan *plan)
{
	for (size_t i = 0; i < plan->group_count; i++)
		if (group_is_multiplexed(&plan->groups[i]))
			return true;
	return false;
}

struct multiplexer *multiplexer_new(const struct machine *machine, const struct plan *plan,
				    struct group_target target)
{
	struct multiplexer *multiplexer = xcalloc(
		1, sizeof(*multiplexer) + plan->group_count * sizeof(struct multiplexed_group));

	multiplexer->machine = machine;
	multiplexer->plan = plan;
	multiplexer->target = target;
	multiplexer->target.disabled = true;
	multiplexer->target.from_exec = false;
	return multiplexer;
}

static void set_enabled(struct multiplexed_group *group, bool enabled)
{
	if (!group->counters || group->enabled == enabled)
		return;
	task_counters_enable(group->counters, enabled);
	group->enabled = enabled;
	group->unread = true;
}

static void close_group(struct multiplexed_group *group)
{
	/* A BPF map may still hold the events, and they would go on using the PMU. */
	set_enabled(group, false);
	task_counters_close(&group->counters);
	group->unread = false;
}

void multiplexer_free(struct multiplexer *multiplexer)
{
	for (size_t i = 0; multiplexer && i < multiplexer->plan->group_count; i++)
		close_group(&multiplexer->groups[i]);
	free(multiplexer);
}

void multiplexer_select(struct multiplexer *multiplexer, set_mask sets, size_t *descriptors)
{
	const int cpu = multiplexer->target.cpu;

	for (size_t i = 0; i < multiplexer->plan->group_count; i++) {
		const struct group_plan *plan = &multiplexer->plan->groups[i];
		struct multiplexed_group *group = &multiplexer->groups[i];
		const bool can_run =
			cpu < 0 ||
			plan->core_type == machine_core_type_of(multiplexer->machine, (size_t)cpu);

		group->selected = group_is_multiplexed(plan) && (sets >> plan->set & 1) &&
				  can_run && plan->count <= *descriptors;
		if (group->selected)
			*descriptors -= plan->count;
		else
			close_group(group);
	}
}

int multiplexer_open(struct multiplexer *multiplexer)
{
	int opened = 0, failure = 0;

	for (size_t i = 0; i < multiplexer->plan->group_count; i++) {
		struct multiplexed_group *group = &multiplexer->groups[i];
		struct group_spec spec;

		if (!group->selected || group->counters)
			continue;
		group_spec_init_one(&spec, multiplexer->machine, multiplexer->plan, i);

		const int result = task_counters_open(&group->counters, &spec, multiplexer->target);

		if (result < 0)
			failure = result;
		else
			opened++;
	}
	return failure < 0 ? failure : opened;
}

void multiplexer_enable(struct multiplexer *multiplexer, set_mask sets)
{
	for (size_t i = 0; i < multiplexer->plan->group_count; i++)
		set_enabled(&multiplexer->groups[i], sets >> multiplexer->plan->groups[i].set & 1);
}

static void rotate_core_type(struct multiplexer *multiplexer, unsigned core_type)
{
	struct multiplexed_group *first = NULL, *current = NULL, *next = NULL;

	for (size_t i = 0; i < multiplexer->plan->group_count && !next; i++) {
		struct multiplexed_group *group = &multiplexer->groups[i];

		if (!group->counters || multiplexer->plan->groups[i].core_type != core_type)
			continue;
		first = first ? first : group;
		if (current)
			next = group;
		else if (group->enabled)
			current = group;
	}
	next = next ? next : first;
	if (current && current != next)
		set_enabled(current, false);
	if (next)
		set_enabled(next, true);
}

/* Each core type has a PMU, and so a rotation, of its own. */
void multiplexer_rotate(struct multiplexer *multiplexer)
{
	for (unsigned i = 0; i < multiplexer->machine->core_type_count; i++)
		rotate_core_type(multiplexer, i);
}

bool multiplexer_read(struct multiplexer *multiplexer, struct readings *readings)
{
	bool intact = true;

	for (size_t i = 0; i < multiplexer->plan->group_count; i++) {
		struct multiplexed_group *group = &multiplexer->groups[i];

		if (group->unread && !task_counters_read(group->counters, readings)) {
			close_group(group);
			intact = false;
		}
		group->unread = group->enabled;
	}
	return intact;
}

const struct group *multiplexer_group(const struct multiplexer *multiplexer, size_t index)
{
	const struct task_counters *counters = multiplexer->groups[index].counters;

	return counters ? &counters->groups[0] : NULL;
}
