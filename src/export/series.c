#include "series.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/memory.h"

/* Of one CPU. A daemon that merely wakes now and then must not hold a place for ever. */
#define BUSY_SHARE 0.01

/* Longer than the usual windows of rate(), and it bounds how fast new series can appear. */
#define HOLD_SECONDS 600

static void add_amounts(struct amounts *sum, const struct amounts *more)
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
static size_t merge_namesakes(struct contribution *list, size_t count)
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
	return strcmp(((const struct series *)a)->name, ((const struct series *)b)->name);
}

static int compare_name_to_series(const void *name, const void *series)
{
	return strcmp(name, ((const struct series *)series)->name);
}

static struct series *find(struct series_set *set, const char *name)
{
	if (!name)
		return &set->rest;
	if (set->count == 0)
		return NULL;
	return bsearch(name, set->named, set->count, sizeof(*set->named), compare_name_to_series);
}

static struct series *longest_idle(const struct series_set *set)
{
	struct series *found = NULL;

	for (size_t i = 0; i < set->count; i++)
		if (set->named[i].held_until < (found ? found->held_until : set->clock_seconds))
			found = &set->named[i];
	return found;
}

/* Leaves the set unsorted. */
static struct series *admit(struct series_set *set, const char *name, bool busy)
{
	struct series *place = NULL;

	if (set->count < set->limit)
		place = ARRAY_PUSH(set->named, set->count);
	else if (busy)
		place = longest_idle(set);
	if (!place)
		return &set->rest;
	free(place->name);
	*place = (struct series){ .name = xstrdup(name) };
	return place;
}

static void credit(const struct series_set *set, struct series *series,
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
	size_t newcomers = 0;

	set->clock_seconds += interval_seconds;
	if (count == 0)
		return;
	count = merge_namesakes(list, count);
	/* Those with a place go first, so that none is displaced in the interval that it wakes. */
	for (size_t i = 0; i < count; i++) {
		struct series *series = find(set, list[i].name);

		if (series)
			credit(set, series, &list[i], busy_seconds);
		else
			list[newcomers++] = list[i];
	}
	qsort(list, newcomers, sizeof(*list), compare_busiest_first);
	for (size_t i = 0; i < newcomers; i++)
		credit(set, admit(set, list[i].name, list[i].cpu_seconds >= busy_seconds), &list[i],
		       busy_seconds);
	if (newcomers > 0 && set->count > 0)
		qsort(set->named, set->count, sizeof(*set->named), compare_series);
}

void series_set_release(struct series_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		free(set->named[i].name);
	free(set->named);
}
