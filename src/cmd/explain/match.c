/* Matches the counts of a file to a CPU's events, and infers perf's groups. */
#include "match.h"

#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"

/* Half of the last digit that perf prints. */
#define SAME_SHARE 0.00005

struct matcher {
	struct perf_matches *result;
	unsigned core_type;
	bool by_raw_code;
	struct perf_count *counts;
	size_t count;
};

const struct event **perf_wanted_events(const struct metrics *metrics, unsigned core_type)
{
	const struct cpu_events *cpu_events = metrics_cpu_events(metrics);
	const struct event **events = NULL;
	size_t count = 0;

	for (size_t index = 0; index < cpu_events->set_count; index++) {
		const struct event_set *set = &cpu_events->sets[core_type][index];

		for (size_t i = 0; i < set->count; i++) {
			size_t known = 0;

			while (known < count &&
			       strcmp(events[known]->name, set->events[i].name) != 0)
				known++;
			if (known == count)
				*ARRAY_PUSH(events, count) = &set->events[i];
		}
	}
	*ARRAY_PUSH(events, count) = NULL;
	return events;
}

bool perf_event_is_privileged(const struct event *event)
{
	return event->type == PERF_TYPE_RAW && (event->config & PERF_CONFIG_ANY_THREAD);
}

static struct perf_match match_of(const struct matcher *matcher, const struct event *event,
				  size_t position)
{
	const struct perf_sum *sum = matcher->counts[position].sum;
	const double lines = sum->counted + sum->missed;
	struct perf_match match = { event, value_absent(sum->absence), .position = position };

	if (sum->counted > 0) {
		match.scaled = value_measured(sum->scaled * lines / sum->counted);
		match.raw = sum->raw;
		match.share = sum->shares / lines;
	}
	return match;
}

/* The position of the next count from `start` that is `wanted`, or past the end. */
static size_t find_count(const struct matcher *matcher, const struct event *wanted, size_t start)
{
	while (start < matcher->count &&
	       (matcher->counts[start].core_type != matcher->core_type ||
		!perf_name_is(&matcher->counts[start].name, wanted, matcher->by_raw_code)))
		start++;
	return start;
}

static void add_each(struct matcher *matcher, const struct event *event, const struct event *as,
		     bool superseded)
{
	struct perf_matches *result = matcher->result;

	for (size_t i = 0; (i = find_count(matcher, as, i)) < matcher->count; i++) {
		matcher->counts[i].used = true;
		if (!superseded)
			*ARRAY_PUSH(result->matches, result->count) = match_of(matcher, event, i);
	}
}

static struct event alias_event(const char *word)
{
	struct perf_name name;

	perf_name_parse(&name, word);
	if (!name.has_code)
		name.event.type = PERF_TYPE_MAX;
	return name.event;
}

/* Adds the sum of `parts`, as in "a + b", if the file has a count of each. */
static bool add_sum(struct matcher *matcher, const struct event *event, char *parts)
{
	struct perf_match total = { 0 };
	size_t positions[SET_MAX_EVENTS], count = 0;

	for (char *part; count < ARRAY_LENGTH(positions) && (part = strsep(&parts, "+"));) {
		const struct event as = alias_event(text_next_word(&part));
		const size_t position = find_count(matcher, &as, 0);

		if (position == matcher->count || matcher->counts[position].sum->counted == 0)
			return false;

		const struct perf_match match = match_of(matcher, event, position);

		if (count == 0) {
			total = match;
		} else {
			total.scaled.number += match.scaled.number;
			total.raw += match.scaled.number * total.share;
		}
		positions[count++] = position;
	}
	while (count > 0)
		matcher->counts[positions[--count]].used = true;
	*ARRAY_PUSH(matcher->result->matches, matcher->result->count) = total;
	return true;
}

static void add_event(struct matcher *matcher, const struct event *event, const char *aliases)
{
	char *const copy = xstrdup(aliases);
	char *rest = *copy ? copy : NULL;
	bool summed = false;

	add_each(matcher, event, event, false);
	for (char *alias; (alias = strsep(&rest, ","));) {
		if (strchr(alias, '+')) {
			summed = summed || add_sum(matcher, event, alias);
		} else {
			const struct event as = alias_event(text_next_word(&alias));

			add_each(matcher, event, &as, summed);
		}
	}
	free(copy);
}

static int compare_positions(const void *a, const void *b)
{
	const struct perf_match *first = a, *second = b;

	if (first->position != second->position)
		return first->position < second->position ? -1 : 1;
	return strcmp(first->event->name, second->event->name);
}

/* Divides a run of equal shares wherever an event comes up again. Groups are mostly written with
 * their leader first, but where it is last they have to be told apart from the end. */
static void divide_run(struct perf_matches *result, struct perf_match *run, size_t count,
		       const struct event_set *main)
{
	const struct event *first = run[0].event, *last = run[count - 1].event;
	const bool backwards =
		last == &main->events[0] && first != last && first != &main->events[1];
	size_t start = 0;

	for (size_t i = 0; i < count; i++) {
		struct perf_match *match = &run[backwards ? count - 1 - i : i];

		for (size_t j = start; j < i; j++) {
			if (run[backwards ? count - 1 - j : j].event == match->event) {
				result->group_count++;
				start = i;
				break;
			}
		}
		match->group = result->group_count;
	}
	result->group_count++;
}

/* perf does not print its groups, but their members are neighbours and have the same share. */
static void find_groups(struct perf_matches *result, const struct event_set *main)
{
	struct perf_match *matches = result->matches;

	for (size_t start = 0, end = 0; start < result->count; start = end) {
		while (end < result->count &&
		       (!value_known(matches[end].scaled) ||
			fabs(matches[end].share - matches[start].share) < SAME_SHARE))
			end++;
		divide_run(result, &matches[start], end - start, main);
	}
	result->group_starts = xcalloc(result->group_count, sizeof(*result->group_starts));
	for (size_t i = result->count; i-- > 0;)
		result->group_starts[matches[i].group] = i;
}

void perf_match(struct perf_matches *result, const struct metrics *metrics, unsigned core_type,
		struct perf_count *counts, size_t count)
{
	const bool known = !metrics_machine(metrics)->core_types[core_type].unknown;
	struct matcher matcher = { result, core_type, known, counts, count };
	const struct event **events = perf_wanted_events(metrics, core_type);

	for (size_t i = 0; events[i]; i++)
		add_event(&matcher, events[i],
			  metrics_aliases(metrics, core_type, events[i]->name));
	free(events);
	if (result->count > 0)
		qsort(result->matches, result->count, sizeof(*result->matches), compare_positions);
	find_groups(result, &metrics_cpu_events(metrics)->sets[core_type][SET_MAIN]);
}

void perf_matches_release(struct perf_matches *matches)
{
	free(matches->matches);
	free(matches->group_starts);
	*matches = (struct perf_matches){ 0 };
}

const struct perf_match *perf_match_find(const struct perf_matches *matches, const char *event,
					 size_t group)
{
	const bool any = group == PERF_ANY_GROUP;

	for (size_t i = any ? 0 : matches->group_starts[group];
	     i < matches->count && (any || matches->matches[i].group == group); i++) {
		const struct perf_match *match = &matches->matches[i];

		if (value_known(match->scaled) && strcmp(match->event->name, event) == 0)
			return match;
	}
	return NULL;
}

enum quality perf_match_absence(const struct perf_matches *matches, const char *event)
{
	for (size_t i = 0; i < matches->count; i++)
		if (strcmp(matches->matches[i].event->name, event) == 0)
			return matches->matches[i].scaled.quality;
	return QUALITY_PENDING;
}
