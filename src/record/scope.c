/* Combines the scopes of runs, and keeps unselected tasks out of a recording. */
#include "scope.h"

static bool equal_but_for_pids(const struct task_filter *one, const struct task_filter *other)
{
	struct task_filter a = *one, b = *other;

	a.pid_count = b.pid_count = 0;
	a.by_command = b.by_command;
	return (one->pid_count > 0) == (other->pid_count > 0) && task_filter_equal(&a, &b);
}

/* Returns false if there is no room for them. */
static bool add_pids(struct task_filter *filter, const struct task_filter *other)
{
	for (size_t i = 0; i < other->pid_count; i++) {
		if (task_filter_names(filter, &(struct task_id){ -1, other->pids[i], 0 }))
			continue;
		if (filter->pid_count == FILTER_MAX_PIDS)
			return false;
		filter->processes[filter->pid_count] = other->processes[i];
		filter->pids[filter->pid_count++] = other->pids[i];
	}
	return true;
}

void scope_widen(struct recording_scope *scope, const struct recording_scope *other)
{
	scope->commands |= other->commands;
	scope->idle |= other->idle;
	scope->selected_only &= other->selected_only;
	if (!equal_but_for_pids(&scope->filter, &other->filter) ||
	    !add_pids(&scope->filter, &other->filter))
		scope->filter = (struct task_filter){ 0 };
}

bool scope_may_continue(const struct recording_scope *file, const struct recording_scope *run)
{
	if (file->threads != run->threads || (file->commands && !run->commands))
		return false;
	return !task_filter_is_set(&run->filter) ||
	       (file->selected_only && equal_but_for_pids(&file->filter, &run->filter));
}

/* The machine's summary needs only these and the readings of the always-on groups. */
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

struct task_sample *scope_select_tasks(const struct snapshot *snapshot,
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

bool scope_has_cgroup(const struct task_sample *tasks, size_t count, const char *path)
{
	for (size_t i = 0; i < count; i++)
		if (tasks[i].cgroup && cgroup_is_within(tasks[i].cgroup, path))
			return true;
	return false;
}
