/* Which of a file's counts are which of the events of the metrics, and which were counted together.
 */
#ifndef STALLTOP_CMD_EXPLAIN_MATCH_H
#define STALLTOP_CMD_EXPLAIN_MATCH_H

#include "name.h"
#include "sums.h"

/* A hardware event of the file. */
struct perf_count {
	const struct perf_sum *sum;
	struct perf_name name;
	unsigned core_type;
	bool used;
};

struct perf_match {
	const struct event *event; /* Belongs to the metrics. */
	struct value scaled;	   /* To the whole time. */
	double raw, share;
	size_t position; /* In the file. */
	size_t group;
};

/* Of one core type, in the order of the file. Starts zeroed. */
struct perf_matches {
	struct perf_match *matches;
	size_t count;
	size_t *group_starts; /* The first match of each. The others follow it. */
	size_t group_count;
};

#define PERF_ANY_GROUP SIZE_MAX

/* Finds the counts that are events of that core type, and marks them as used. */
void perf_match(struct perf_matches *result, const struct metrics *metrics, unsigned core_type,
		struct perf_count *counts, size_t count);
void perf_matches_release(struct perf_matches *matches); /* Leaves it zeroed. */

/* The first that has a count, or NULL. */
const struct perf_match *perf_match_find(const struct perf_matches *matches, const char *event,
					 size_t group);

/* Why perf has no count of an event, or QUALITY_PENDING if it was not asked for one. */
enum quality perf_match_absence(const struct perf_matches *matches, const char *event);

/* Every event of a core type once, then NULL. The caller frees the array. */
const struct event **perf_wanted_events(const struct metrics *metrics, unsigned core_type);

/* Whether only root can count it, so that perf would refuse everyone else's command. */
bool perf_event_is_privileged(const struct event *event);

#endif
