#include "roster.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/formula.h"

/* A task that outlives its snapshot. One allocation, in which its strings follow the quantities. */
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

static const struct row_source *find_source(const struct generation *generation,
					    const struct row_source *like)
{
	if (generation->count == 0)
		return NULL;
	return bsearch(like, generation->sources, generation->count, sizeof(*like),
		       compare_sources);
}

static size_t stored_size(const char *text)
{
	return text ? strlen(text) + 1 : 0;
}

static struct row_source *copy_source(const struct row_source *source, size_t quantity_count)
{
	const struct task_sample *task = source->task;
	const size_t quantity_bytes = quantity_count * sizeof(struct value);
	struct kept_task *kept =
		xcalloc(1, sizeof(*kept) + quantity_bytes + stored_size(task->name) +
				   stored_size(task->process_name) + stored_size(task->user) +
				   stored_size(task->command));
	const char **const strings[] = { &kept->task.name, &kept->task.process_name,
					 &kept->task.user, &kept->task.command };
	char *space = (char *)kept->quantities + quantity_bytes;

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
	return &kept->source;
}

/* A task's final interval may hold no more than its exit. The one before then says more. */
static const struct row_source *last_figures(const struct row_source *final,
					     const struct row_source *earlier)
{
	const bool lost_verdict =
		earlier && earlier->verdicts.shown.verdict && !final->verdicts.shown.verdict;

	return earlier && (lost_verdict || !final->task->ran) ? earlier : final;
}

static void keep(struct roster *roster, const struct row_source *source)
{
	if (roster->kept_count == ROSTER_MAX_KEPT) {
		free(roster->kept[0]);
		roster->kept_count--;
		memmove(roster->kept, roster->kept + 1, roster->kept_count * sizeof(*roster->kept));
	}
	roster->kept[roster->kept_count++] =
		copy_source(source, model_quantity_count(roster->model));
}

static void assess(struct roster *roster, struct row_source *source,
		   const struct row_source *earlier)
{
	struct generation *current = &roster->current;
	const struct key_columns *keys = catalog_key_columns(model_catalog(roster->model));

	source->counts =
		converter_read(current->converter, source->task,
			       (double)current->snapshot->interval_ns / 1e9, &current->arena);
	evaluator_select(roster->evaluator, &source->counts);
	source->low_ipc = formula_holds(evaluator_column(roster->evaluator, keys->low_ipc));
	if (earlier)
		source->verdicts = earlier->verdicts;
	verdict_history_advance(&source->verdicts, evaluator_judge(roster->evaluator));
}

static void generation_release(struct generation *generation)
{
	converter_free(generation->converter);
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
		next.converter = previous->converter;
		previous->converter = NULL;
	} else {
		next.converter = converter_new(model, snapshot->plan);
	}
	for (size_t i = 0; i < next.count; i++)
		next.sources[i].task = &snapshot->tasks[i];
	qsort(next.sources, next.count, sizeof(*next.sources), compare_sources);
	return next;
}

void roster_advance(struct roster *roster, const struct snapshot *snapshot,
		    const struct query *query)
{
	struct generation previous = roster->current;

	if (previous.snapshot && previous.snapshot->threads != snapshot->threads)
		roster_forget_exited(roster);
	roster->current = generation_after(&previous, roster->model, snapshot);
	for (size_t i = 0; i < roster->current.count; i++) {
		struct row_source *source = &roster->current.sources[i];
		const struct row_source *earlier = find_source(&previous, source);

		assess(roster, source, earlier);
		if (query->sticky && source->task->exited &&
		    task_filter_matches(&query->filter, source->task)) {
			keep(roster, last_figures(source, earlier));
			source->superseded = true;
		}
	}
	generation_release(&previous);
}

void roster_forget_exited(struct roster *roster)
{
	if (roster->kept_count == 0)
		return;
	while (roster->kept_count > 0)
		free(roster->kept[--roster->kept_count]);
	for (size_t i = 0; i < roster->current.count; i++)
		roster->current.sources[i].superseded = false;
}

void roster_release(struct roster *roster)
{
	roster_forget_exited(roster);
	generation_release(&roster->current);
}
