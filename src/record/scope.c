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
