#include "stalltop/analysis/history.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/clock.h"

struct trail {
	struct task_id task;
	double unwanted_seconds;
	struct trend trend;
};

static struct trail *find(const struct trails *trails, const struct task_id *task)
{
	for (size_t i = 0; i < trails->count; i++)
		if (task_id_compare(&trails->list[i]->task, task) == 0)
			return trails->list[i];
	return NULL;
}

static void begin(struct trend *trend, const struct row_store *store)
{
	const struct screen *screen = catalog_trend(model_catalog(store->model));
	const struct column_list *list =
		store->current.snapshot->plan->counters == COUNTERS_HARDWARE ? &screen->hardware
									     : &screen->software;

	trend->count = 0;
	trend->column_count = list->count < TREND_MAX_COLUMNS ? list->count : TREND_MAX_COLUMNS;
	for (size_t i = 0; i < trend->column_count; i++)
		trend->columns[i] = list->columns[i];
}

static void drop_oldest(struct trend *trend)
{
	trend->count--;
	memmove(trend->seconds, trend->seconds + 1, trend->count * sizeof(*trend->seconds));
	for (size_t i = 0; i < trend->column_count; i++)
		memmove(trend->values[i], trend->values[i] + 1,
			trend->count * sizeof(struct value));
}

static void append(struct trend *trend, const struct row_store *store, const struct counts *counts)
{
	double seconds = counts->seconds;

	for (size_t i = 0; i < trend->count; i++)
		seconds += trend->seconds[i];
	while (trend->count == TREND_POINTS ||
	       (trend->count > 0 && seconds - trend->seconds[0] >= TREND_SECONDS)) {
		seconds -= trend->seconds[0];
		drop_oldest(trend);
	}
	evaluator_select(store->evaluator, counts);
	for (size_t i = 0; i < trend->column_count; i++)
		trend->values[i][trend->count] =
			evaluator_column(store->evaluator, trend->columns[i]);
	trend->seconds[trend->count++] = counts->seconds;
}

/* A new one, in place of the one that has been unwanted for longest if need be. */
static struct trail *make_room(struct trails *trails)
{
	size_t stalest = 0;

	if (trails->count < MAX_TRAILS)
		return trails->list[trails->count++] = xreallocarray(NULL, 1, sizeof(struct trail));
	for (size_t i = 1; i < trails->count; i++)
		if (trails->list[i]->unwanted_seconds > trails->list[stalest]->unwanted_seconds)
			stalest = i;
	return trails->list[stalest];
}

void trails_advance(struct trails *trails, const struct row_store *store,
		    const struct row_source *const *wanted, size_t wanted_count)
{
	const double seconds = ns_to_seconds(store->current.snapshot->interval_ns);

	for (size_t i = 0; i < trails->count; i++)
		trails->list[i]->unwanted_seconds += seconds;
	for (size_t i = 0; i < wanted_count; i++) {
		struct trail *trail = find(trails, &wanted[i]->task->id);

		if (!trail) {
			trail = make_room(trails);
			trail->task = wanted[i]->task->id;
			begin(&trail->trend, store);
		}
		trail->unwanted_seconds = 0;
	}
	for (size_t i = 0; i < trails->count; i++) {
		const struct row_source *source =
			row_store_find_source(store, &trails->list[i]->task);

		/* A snapshot leaves out the tasks that slept. One that has exited has no more past.
		 */
		if (!source || source->task->ran || !source->task->exited)
			append(&trails->list[i]->trend, store,
			       source ? &source->counts : &store->current.asleep);
	}
}

void trails_get(const struct trails *trails, const struct row_store *store,
		const struct row_source *source, struct trend *trend)
{
	const struct trail *trail = find(trails, &source->task->id);

	if (trail) {
		*trend = trail->trend;
		return;
	}
	begin(trend, store);
	append(trend, store, &source->counts);
}

void trails_release(struct trails *trails)
{
	while (trails->count > 0)
		free(trails->list[--trails->count]);
}
