#include "stalltop/analysis/row_store.h"

#include <stdlib.h>
#include <string.h>

#include "groups.h"
#include "stalltop/metric/formula.h"

/* A task that outlives its snapshot. One allocation, in which its totals and strings follow the
 * quantities. */
struct kept_task {
	struct row_source source;
	struct task_sample task;
	struct value quantities[];
};

pid_t task_number(const struct task_id *id)
{
	return id->tid ? id->tid : id->pid;
}

static int compare_sources(const void *a, const void *b)
{
	const struct row_source *first = a, *second = b;

	return task_id_compare(&first->task->id, &second->task->id);
}

static const struct row_source *find_source(const struct row_source *sources, size_t count,
					    const struct row_source *like)
{
	return count > 0 ? bsearch(like, sources, count, sizeof(*like), compare_sources) : NULL;
}

const struct row_source *row_store_find_source(const struct row_store *store,
					       const struct task_id *id)
{
	const struct task_sample task = { .id = *id };
	const struct row_source like = { .task = &task };
	const struct row_source *source =
		find_source(store->current.sources, store->current.count, &like);

	if (!source)
		source = find_source(store->groups.sources, store->groups.count, &like);
	for (size_t i = 0; i < store->kept_count && (!source || source->superseded); i++)
		if (task_id_compare(&store->kept[i]->task->id, id) == 0)
			source = store->kept[i];
	return source;
}

static size_t stored_size(const char *text)
{
	return text ? strlen(text) + 1 : 0;
}

static struct kept_task *copy_source(const struct row_source *source, const struct model *model,
				     const struct value *totals)
{
	const size_t quantity_count = model_quantity_count(model);
	const size_t total_bytes = model_total_count(model) * sizeof(struct value);
	const struct task_sample *task = source->task;
	const size_t quantity_bytes = quantity_count * sizeof(struct value);
	struct kept_task *kept =
		xcalloc(1, sizeof(*kept) + quantity_bytes + total_bytes + stored_size(task->name) +
				   stored_size(task->process_name) + stored_size(task->user) +
				   stored_size(task->command) + stored_size(task->cgroup));
	const char **const strings[] = { &kept->task.name, &kept->task.process_name,
					 &kept->task.user, &kept->task.command,
					 &kept->task.cgroup };
	char *space = (char *)kept->quantities + quantity_bytes + total_bytes;

	kept->task = *task;
	kept->task.exited = true;
	kept->task.readings = NULL;
	kept->task.reading_count = 0;
	for (size_t i = 0; i < ARRAY_LENGTH(strings); i++) {
		const size_t size = stored_size(*strings[i]);

		if (size > 0)
			*strings[i] = memcpy(space, *strings[i], size);
		space += size;
	}
	kept->source = *source;
	kept->source.task = &kept->task;
	kept->source.counts.figures = kept->task.figures;
	kept->source.counts.quantities =
		memcpy(kept->quantities, source->counts.quantities, quantity_bytes);
	if (totals)
		kept->source.counts.totals =
			memcpy(&kept->quantities[quantity_count], totals, total_bytes);
	return kept;
}

/* A task's final interval may hold no more than its exit. The one before then says more. */
static const struct row_source *last_figures(const struct row_source *final,
					     const struct row_source *earlier)
{
	const bool lost_verdict =
		earlier && earlier->verdicts.shown.verdict && !final->verdicts.shown.verdict;

	return earlier && (lost_verdict || !final->task->ran) ? earlier : final;
}

static void keep(struct row_store *store, const struct row_source *final,
		 const struct row_source *earlier)
{
	const struct task_sample *task = final->task;

	/* A zombie comes again in every snapshot. */
	for (size_t i = 0; task->state == 'Z' && i < store->kept_count; i++)
		if (task_id_compare(&store->kept[i]->task->id, &task->id) == 0)
			return;
	if (store->kept_count == ROW_STORE_MAX_KEPT) {
		free(store->kept[0]);
		store->kept_count--;
		memmove(store->kept, store->kept + 1,
			store->kept_count * sizeof(struct row_source *));
	}

	struct kept_task *kept =
		copy_source(last_figures(final, earlier), store->model, final->counts.totals);

	kept->task.state = task->state;
	store->kept[store->kept_count++] = &kept->source;
}

static void assess(struct row_store *store, struct row_source *source,
		   const struct row_source *earlier)
{
	const struct key_columns *keys = catalog_key_columns(model_catalog(store->model));

	evaluator_select(store->evaluator, &source->counts);
	source->low_ipc = formula_holds(evaluator_column(store->evaluator, keys->low_ipc));
	if (earlier)
		source->verdicts = earlier->verdicts;
	verdict_history_advance(&source->verdicts, evaluator_judge(store->evaluator));
}

static void generation_release(struct generation *generation)
{
	normalizer_free(generation->normalizer);
	arena_free(&generation->arena);
	free(generation->sources);
	snapshot_release(generation->snapshot);
}

static struct generation generation_after(struct generation *previous, const struct model *model,
					  const struct snapshot *snapshot)
{
	struct generation next = {
		.snapshot = snapshot_retain(snapshot),
		.sources = xcalloc(snapshot->task_count, sizeof(*next.sources)),
		.count = snapshot->task_count,
	};

	if (previous->snapshot && previous->snapshot->plan == snapshot->plan) {
		next.normalizer = previous->normalizer;
		previous->normalizer = NULL;
	} else {
		next.normalizer = normalizer_new(model, snapshot->plan);
	}

	struct task_sample *sleeper = arena_alloc(&next.arena, sizeof(*sleeper));

	*sleeper = task_sample_blank(QUALITY_TOO_FEW);
	task_sample_zero_amounts(sleeper);
	next.asleep = normalizer_read(next.normalizer, sleeper, (double)snapshot->interval_ns / 1e9,
				      &next.arena);
	for (size_t i = 0; i < next.count; i++) {
		const struct task_sample *task = &snapshot->tasks[i];

		next.sources[i] = (struct row_source){
			.kind = task->summed ? ROW_SUM : ROW_TASK,
			.task = task,
			.of_threads = snapshot->threads,
			.counts = normalizer_read(next.normalizer, task,
						  task_sample_seconds(task, snapshot), &next.arena),
		};
	}
	qsort(next.sources, next.count, sizeof(*next.sources), compare_sources);
	return next;
}

static enum view_kind view_answered(const struct snapshot *snapshot, enum view_kind wanted)
{
	if (snapshot->cpu_count > 0)
		return VIEW_CPUS;
	if (snapshot->threads)
		return VIEW_THREADS;
	return wanted == VIEW_CGROUPS && snapshot->cgroups ? VIEW_CGROUPS : VIEW_PROCESSES;
}

static void advance_groups(struct row_store *store, const struct query *query)
{
	struct group_list previous = store->groups;
	struct group_list *groups = &store->groups;
	const enum view_kind before = store->view;

	*groups = (struct group_list){ 0 };
	store->view = view_answered(store->current.snapshot, query->view);
	if (store->view == VIEW_CPUS)
		groups_list_cpus(groups, store);
	else if (store->view == VIEW_CGROUPS)
		groups_list_cgroups(groups, store, &query->filter);
	if (groups->count > 0)
		qsort(groups->sources, groups->count, sizeof(*groups->sources), compare_sources);
	if (store->view != before)
		cumulatives_clear(&store->group_cumulatives);
	cumulatives_advance(&store->group_cumulatives, store->model, groups->sources, groups->count,
			    &groups->arena);
	for (size_t i = 0; i < groups->count; i++)
		assess(store, &groups->sources[i],
		       find_source(previous.sources, previous.count, &groups->sources[i]));
	group_list_release(&previous);
}

void row_store_regroup(struct row_store *store, const struct query *query)
{
	if (store->view == VIEW_CPUS)
		return;
	/* Verdicts on other sums are no history of these. */
	group_list_release(&store->groups);
	cumulatives_clear(&store->group_cumulatives);
	advance_groups(store, query);
}

void row_store_advance(struct row_store *store, const struct snapshot *snapshot,
		       const struct query *query)
{
	struct generation previous = store->current;

	if (previous.snapshot && previous.snapshot->threads != snapshot->threads) {
		row_store_forget_exited(store);
		cumulatives_clear(&store->task_cumulatives);
	}
	store->current = generation_after(&previous, store->model, snapshot);
	cumulatives_advance(&store->task_cumulatives, store->model, store->current.sources,
			    store->current.count, &store->current.arena);
	for (size_t i = 0; i < store->current.count; i++) {
		struct row_source *source = &store->current.sources[i];
		const struct row_source *earlier =
			find_source(previous.sources, previous.count, source);

		assess(store, source, earlier);
		if (query->sticky && source->task->exited &&
		    task_filter_matches(&query->filter, source->task)) {
			keep(store, source, earlier);
			source->superseded = true;
		}
	}
	advance_groups(store, query);
	generation_release(&previous);
}

void row_store_forget_exited(struct row_store *store)
{
	if (store->kept_count == 0)
		return;
	while (store->kept_count > 0)
		free(store->kept[--store->kept_count]);
	for (size_t i = 0; i < store->current.count; i++)
		store->current.sources[i].superseded = false;
}

void row_store_release(struct row_store *store)
{
	row_store_forget_exited(store);
	group_list_release(&store->groups);
	cumulatives_clear(&store->task_cumulatives);
	cumulatives_clear(&store->group_cumulatives);
	generation_release(&store->current);
	store->groups = (struct group_list){ 0 };
	store->current = (struct generation){ 0 };
}
