/* A bounded set of named running totals. Names that do not fit share one more, the rest. */
#ifndef STALLTOP_EXPORT_SERIES_H
#define STALLTOP_EXPORT_SERIES_H

#include <stdbool.h>
#include <stddef.h>

#define SERIES_MAX_AMOUNTS 16

struct series_amounts {
	double numbers[SERIES_MAX_AMOUNTS]; /* 0 where not known. */
	bool known[SERIES_MAX_AMOUNTS];
};

/* What one task adds in one interval. */
struct contribution {
	const char *name; /* NULL if unknown. */
	double cpu_seconds;
	struct series_amounts amounts;
};

struct metric_series {
	char *name;	   /* NULL for the rest. */
	double held_until; /* On the set's clock. Until then it cannot be evicted. */
	struct series_amounts totals;
};

/* Starts zeroed, apart from the limit. */
struct series_set {
	size_t limit;
	double clock_seconds;
	struct metric_series *named; /* Sorted by name. */
	size_t count;
	struct metric_series rest;
};

/* Adds one interval, and uses `list` as scratch space. No total ever falls: the series of a name
 * that is evicted ends, and its past is not moved to the rest. */
void series_set_add(struct series_set *set, struct contribution *list, size_t count,
		    double interval_seconds);
void series_set_release(struct series_set *set);

#endif
