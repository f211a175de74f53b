/* Replaces the tasks outside a filter by one nameless sum. */
#include "selection.h"

/* The machine's figures need no more than the CPU time and the groups that are always on. */
static const enum figure summed_figures[] = { FIGURE_CPU_SECONDS, FIGURE_COVERED_SECONDS };

static void add_figure(struct value *sum, struct value part, double factor)
{
	part.number *= factor;
	if (!value_known(*sum))
		*sum = part;
	else if (value_known(part))
		*sum = (struct value){ sum->number + part.number,
				       quality_worst(sum->quality, part.quality) };
}

static void add_reading(struct reading *sums, size_t *count, const struct reading *part,
			double factor)
{
	size_t at = 0;

	while (at < *count && sums[at].group != part->group)
		at++;
	*count += at == *count;
	sums[at].group = part->group;
	sums[at].enabled_ns += (uint64_t)(factor * (double)part->enabled_ns);
	sums[at].running_ns += (uint64_t)(factor * (double)part->running_ns);
	for (size_t slot = 0; slot < GROUP_MAX_EVENTS; slot++)
		sums[at].counts[slot] += (uint64_t)(factor * (double)part->counts[slot]);
}

struct task_sample *selection_apply(const struct snapshot *snapshot,
				    const struct task_filter *filter, size_t *count,
				    struct arena *arena)
{
	const struct plan *plan = snapshot->plan;
	struct task_sample *kept = arena_alloc(arena, (snapshot->task_count + 1) * sizeof(*kept));
	struct reading *readings = arena_alloc(arena, (plan->group_count + 1) * sizeof(*readings));
	struct task_sample rest = task_sample_blank(QUALITY_UNSUPPORTED);

	*count = 0;
	for (size_t i = 0; i < snapshot->task_count; i++) {
		const struct task_sample *task = &snapshot->tasks[i];

		if (task_filter_matches(filter, task)) {
			kept[(*count)++] = *task;
			continue;
		}
		if (!task->ran)
			continue;

		/* The sum has the snapshot's interval, and the rates of its members. */
		const double factor =
			task_sample_seconds(&rest, snapshot) / task_sample_seconds(task, snapshot);

		rest.ran = true;
		for (size_t j = 0; j < ARRAY_LENGTH(summed_figures); j++)
			add_figure(&rest.figures[summed_figures[j]],
				   task->figures[summed_figures[j]], factor);
		for (size_t j = 0; j < task->reading_count; j++)
			if (task->readings[j].group < plan->group_count &&
			    plan->groups[task->readings[j].group].always_on)
				add_reading(readings, &rest.reading_count, &task->readings[j],
					    factor);
	}
	rest.name = "";
	rest.unselected = true;
	rest.readings = readings;
	if (rest.ran)
		kept[(*count)++] = rest;
	return kept;
}

bool selection_has_cgroup(const struct task_sample *tasks, size_t count, const char *path)
{
	for (size_t i = 0; i < count; i++)
		if (tasks[i].cgroup && cgroup_is_within(tasks[i].cgroup, path))
			return true;
	return false;
}
