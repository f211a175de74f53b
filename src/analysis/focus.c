#include "stalltop/analysis/focus.h"

static double cpu_seconds_of(const struct row_source *source)
{
	return value_or_zero(source->counts.figures[FIGURE_CPU_SECONDS]);
}

static bool holds(const struct focus_list *list, size_t count, const struct row_source *source)
{
	for (size_t i = 0; i < count; i++)
		if (list->sources[i] == source)
			return true;
	return false;
}

/* Keeps those from `first` on in order, and no more of them than fit. */
static void insert_by_cpu(struct focus_list *list, size_t first, const struct row_source *source)
{
	const size_t end = first + FOCUS_BUSIEST;
	size_t at = list->count;

	list->count += list->count < end;
	for (; at > first && cpu_seconds_of(list->sources[at - 1]) < cpu_seconds_of(source); at--)
		if (at < end)
			list->sources[at] = list->sources[at - 1];
	if (at < end)
		list->sources[at] = source;
}

struct focus_list focus_choose(const struct row_store *store, const struct query *query)
{
	const struct task_id *const chosen[] = { &query->inspected, &query->selected };
	struct focus_list list = { 0 };

	for (size_t i = 0; i < ARRAY_LENGTH(chosen); i++) {
		const struct row_source *source = row_store_find_source(store, chosen[i]);

		if (source && source->kind != ROW_CGROUP && !holds(&list, list.count, source))
			list.sources[list.count++] = source;
	}

	const size_t first = list.count;

	/* A cgroup has no counters of its own: it is as well known as its busiest members. */
	for (size_t i = 0; store->view == VIEW_CPUS && i < store->groups.count; i++)
		if (!holds(&list, first, &store->groups.sources[i]))
			insert_by_cpu(&list, first, &store->groups.sources[i]);
	for (size_t i = 0; store->view != VIEW_CPUS && i < store->current.count; i++) {
		const struct row_source *source = &store->current.sources[i];

		if (source->task->ran && !source->task->exited && !holds(&list, first, source) &&
		    task_filter_matches(&query->filter, source->task))
			insert_by_cpu(&list, first, source);
	}
	return list;
}

void focus_demand(const struct row_store *store, const struct query *query, struct demand *demand)
{
	const struct focus_list list = focus_choose(store, query);

	demand->inspected = query->inspected;
	demand->source_lines = query->source_lines;
	for (size_t i = 0; i < list.count; i++) {
		const struct row_source *source = list.sources[i];
		const bool inspected = task_id_compare(&source->task->id, &query->inspected) == 0;

		evaluator_select(store->evaluator, &source->counts);
		demand->focus[demand->focus_count++] = (struct focus){
			source->task->id,
			inspected ? ~(set_mask)0 : evaluator_drilldown_rules(store->evaluator),
		};
	}
}
