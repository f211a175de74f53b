/* Chooses which names get a series of their own, and adds up their totals. */
#include "series.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/memory.h"

/* The share of one CPU that keeps a name its series. Waking now and then is not enough. */
#define BUSY_SHARE 0.01

/* How long it then keeps it. This exceeds the usual windows of rate(), and limits series churn. */
#define HOLD_SECONDS 600

static void add_amounts(struct series_amounts *sum, const struct series_amounts *more)
{
	for (size_t i = 0; i < SERIES_MAX_AMOUNTS; i++) {
		sum->numbers[i] += more->numbers[i];
		sum->known[i] |= more->known[i];
	}
}

static int compare_names(const void *a, const void *b)
{
	const struct contribution *first = a, *second = b;

	if (!first->name || !second->name)
		return !first->name - !second->name;
	return strcmp(first->name, second->name);
}

static int compare_busiest_first(const void *a, const void *b)
{
	const struct contribution *first = a, *second = b;

	if (first->cpu_seconds != second->cpu_seconds)
		return first->cpu_seconds > second->cpu_seconds ? -1 : 1;
	return compare_names(a, b);
}

/* Leaves one contribution for each name, and returns their number. */
static size_t merge_by_name(struct contribution *list, size_t count)
{
	size_t last = 0;

	qsort(list, count, sizeof(*list), compare_names);
	for (size_t i = 1; i < count; i++) {
		if (compare_names(&list[last], &list[i]) == 0) {
			list[last].cpu_seconds += list[i].cpu_seconds;
			add_amounts(&list[last].amounts, &list[i].amounts);
		} else {
			list[++last] = list[i];
		}
	}
	return last + 1;
}

static int compare_series(const void *a, const void *b)
{
	return strcmp(((const struct metric_series *)a)->name,
		      ((const struct metric_series *)b)->name);
}

static int compare_name_to_series(const void *name, const void *series)
{
	return strcmp(name, ((const struct metric_series *)series)->name);
}

static struct metric_series *find(struct series_set *set, const char *name)
{
	if (!name)
		return &set->rest;
	if (set->count == 0)
		return NULL;
	return bsearch(name, set->named, set->count, sizeof(*set->named), compare_name_to_series);
}

static struct metric_series *longest_idle(const struct series_set *set)
{
	struct metric_series *found = NULL;

	for (size_t i = 0; i < set->count; i++)
		if (set->named[i].held_until < (found ? found->held_until : set->clock_seconds))
			found = &set->named[i];
	return found;
}

/* Returns a new series for the name, or else the rest. Leaves the set unsorted. */
static struct metric_series *add_series(struct series_set *set, const char *name, bool busy)
{
	struct metric_series *place = NULL;

	if (set->count < set->limit)
		place = ARRAY_PUSH(set->named, set->count);
	else if (busy)
		place = longest_idle(set);
	if (!place)
		return &set->rest;
	free(place->name);
	*place = (struct metric_series){ .name = xstrdup(name) };
	return place;
}

static void add_contribution(const struct series_set *set, struct metric_series *series,
			     const struct contribution *contribution, double busy_seconds)
{
	add_amounts(&series->totals, &contribution->amounts);
	if (contribution->cpu_seconds >= busy_seconds)
		series->held_until = set->clock_seconds + HOLD_SECONDS;
}

void series_set_add(struct series_set *set, struct contribution *list, size_t count,
		    double interval_seconds)
{
	const double busy_seconds = BUSY_SHARE * interval_seconds;
	size_t unplaced = 0;

	set->clock_seconds += interval_seconds;
	if (count == 0)
		return;
	count = merge_by_name(list, count);
	/* Names that have a series go first, so that none is evicted in an interval in which it
	 * ran. */
	for (size_t i = 0; i < count; i++) {
		struct metric_series *series = find(set, list[i].name);

		if (series)
			add_contribution(set, series, &list[i], busy_seconds);
		else
			list[unplaced++] = list[i];
	}
	qsort(list, unplaced, sizeof(*list), compare_busiest_first);
	for (size_t i = 0; i < unplaced; i++)
		add_contribution(set,
				 add_series(set, list[i].name, list[i].cpu_seconds >= busy_seconds),
				 &list[i], busy_seconds);
	if (unplaced > 0 && set->count > 0)
		qsort(set->named, set->count, sizeof(*set->named), compare_series);
}

void series_set_release(struct series_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		free(set->named[i].name);
	free(set->named);
}
