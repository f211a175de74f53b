#include "plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"

#define ANCHORS 2	    /* Cycles and instructions, with which the main set starts. */
#define WHOLE 0.9999	    /* A share that perf prints as 100%. */
#define SHARE_SLACK 1.02    /* Clocks disagree by less. */
#define LEAST_SHARE 0.00005 /* Below what perf prints as 0.01%. */
#define MAX_COUNT 1.8e19    /* What a reading holds. */

/* One core type. */
struct planner {
	struct perfstat *result;
	struct reading **readings;
	unsigned core_type;
	const struct event_set *sets;
	const struct perf_matches *matches;
	double presence; /* The share of the time that the task spent here; 0 if not divided. */
	double enabled_ns;
	const struct perf_match *leaders[ANCHORS]; /* Those of the always-on group, or NULL. */
	double wholes[ANCHORS];			   /* Their counts for the whole time. */
	double anchored_share;			   /* Of the time in which they were counted. */
};

/* Of the time on this core type. */
static double share_of(const struct planner *planner, const struct perf_match *match)
{
	const double share =
		planner->presence > 0 ? match->share / planner->presence : match->share;

	return fmin(1, fmax(share, LEAST_SHARE));
}

/* perf scales a core type's count up to the whole time, as if the task had never left it. */
static double count_of(const struct planner *planner, const struct perf_match *match)
{
	return planner->presence > 0 ? match->raw / share_of(planner, match) : match->scaled.number;
}

static void start_group(struct planner *planner, unsigned set, double share)
{
	struct plan *plan = planner->result->plan;

	*ARRAY_PUSH(*planner->readings, planner->result->run.task.reading_count) = (struct reading){
		.group = (unsigned)plan->group_count,
		.enabled_ns = (uint64_t)planner->enabled_ns,
		.running_ns = (uint64_t)ceil(floor(planner->enabled_ns) * share),
	};
	*ARRAY_PUSH(plan->groups, plan->group_count) = (struct group_plan){
		.core_type = planner->core_type, .set = set, .unmultiplexed = share >= WHOLE
	};
}

static struct group_plan *last_group(const struct planner *planner)
{
	return &planner->result->plan->groups[planner->result->plan->group_count - 1];
}

/* `count` is for the whole time, and a reading holds what was seen. */
static void add_count(struct planner *planner, const struct event *event, double count)
{
	struct group_plan *group = last_group(planner);
	struct reading *reading = &(*planner->readings)[planner->result->plan->group_count - 1];
	const double seen = count * (double)reading->running_ns / (double)reading->enabled_ns;

	reading->counts[group->count] = (uint64_t)fmin(round(seen), MAX_COUNT);
	group->events[group->count++] = *event;
}

static const struct perf_match *find_leader(const struct planner *planner, size_t leader,
					    size_t group)
{
	return perf_match_find(planner->matches, planner->sets[SET_MAIN].events[leader].name,
			       group);
}

/* The leader's count that goes with the events of one of perf's groups. A group without it has to
 * rely on its other leader, or on perf's scaling by time. */
static double leader_count(const struct planner *planner, size_t leader, size_t group)
{
	const double whole = planner->wholes[leader];

	for (size_t i = 0; i < ANCHORS; i++) {
		const struct perf_match *main = planner->leaders[(leader + i) % ANCHORS];
		const struct perf_match *own = find_leader(planner, (leader + i) % ANCHORS, group);

		if (own && main && planner->wholes[(leader + i) % ANCHORS] > 0 &&
		    fmin(share_of(planner, own), share_of(planner, main)) < WHOLE)
			return whole * count_of(planner, own) /
			       planner->wholes[(leader + i) % ANCHORS];
	}
	return whole;
}

/* The first group that has both leaders gives an exact IPC. */
static void choose_leaders(struct planner *planner)
{
	size_t group = 0;

	while (group < planner->matches->group_count &&
	       !(find_leader(planner, 0, group) && find_leader(planner, 1, group)))
		group++;
	for (size_t i = 0; i < ANCHORS; i++)
		planner->leaders[i] = find_leader(
			planner, i, group < planner->matches->group_count ? group : PERF_ANY_GROUP);
}

/* One group of many sees little of a run, so all that have both leaders are put together. */
static void pool_leaders(struct planner *planner)
{
	double seen[ANCHORS] = { 0 }, shares = 0;

	for (size_t group = 0; group < planner->matches->group_count; group++) {
		const struct perf_match *pair[ANCHORS] = { find_leader(planner, 0, group),
							   find_leader(planner, 1, group) };

		if (!pair[0] || !pair[1])
			continue;
		shares += share_of(planner, pair[0]);
		for (size_t i = 0; i < ANCHORS; i++)
			seen[i] += count_of(planner, pair[i]) * share_of(planner, pair[0]);
	}
	planner->anchored_share = shares > 0 ? fmin(1, shares) : 1;
	for (size_t i = 0; i < ANCHORS; i++) {
		if (shares > 0) {
			planner->wholes[i] = seen[i] / shares;
		} else if (planner->leaders[i]) {
			planner->wholes[i] = count_of(planner, planner->leaders[i]);
			planner->anchored_share = fmin(planner->anchored_share,
						       share_of(planner, planner->leaders[i]));
		}
	}
}

static void add_always_on(struct planner *planner)
{
	const struct event_set *set = &planner->sets[SET_MAIN];
	const struct perf_match *const *leaders = planner->leaders;
	const double cycles = leaders[0] ? count_of(planner, leaders[0]) : 0;
	const double factor = cycles > 0 ? planner->wholes[0] / cycles : 1;

	start_group(planner, SET_MAIN, planner->anchored_share);
	last_group(planner)->always_on = true;
	for (size_t i = 0; i < set->count && i < GROUP_MAX_EVENTS; i++) {
		const struct perf_match *match = i < ANCHORS ? leaders[i] : NULL;

		if (i >= ANCHORS && leaders[0])
			match = perf_match_find(planner->matches, set->events[i].name,
						leaders[0]->group);
		if (match)
			add_count(planner, &set->events[i],
				  i < ANCHORS ? planner->wholes[i]
					      : factor * count_of(planner, match));
	}
}

/* What one of perf's groups has of a set. */
static void add_set(struct planner *planner, unsigned index, size_t group)
{
	const struct event_set *set = &planner->sets[index];
	const size_t leader =
		strcmp(set->events[0].name, planner->sets[SET_MAIN].events[0].name) != 0;
	bool started = false;

	if (!planner->leaders[leader] || (index == SET_MAIN && group == planner->leaders[0]->group))
		return;
	for (size_t i = index == SET_MAIN ? ANCHORS : 1; i < set->count; i++) {
		const struct perf_match *match =
			perf_match_find(planner->matches, set->events[i].name, group);

		if (!match)
			continue;
		if (!started || last_group(planner)->count == GROUP_MAX_EVENTS) {
			start_group(planner, index, share_of(planner, match));
			add_count(planner, &set->events[0], leader_count(planner, leader, group));
			started = true;
		}
		add_count(planner, &set->events[i], count_of(planner, match));
	}
}

/* The plan gives this reason for any event that is in none of its groups. */
static void explain_absences(const struct planner *planner)
{
	const struct model *model = planner->result->model;
	const struct event **events = perf_cpu_events_events(model, planner->core_type);
	const bool known = !model_machine(model)->core_types[planner->core_type].unknown;
	struct plan *plan = planner->result->plan;

	for (size_t i = 0; events[i]; i++) {
		const enum quality absence = perf_match_absence(planner->matches, events[i]->name);

		/* Rules ask for less evidence on a CPU that cannot give more, so an event that was
		 * merely left out must not pass for unsupported. */
		if (absence == QUALITY_UNSUPPORTED || (absence == QUALITY_PENDING && !known))
			continue;

		struct omitted_event *omitted = ARRAY_PUSH(plan->omitted, plan->omitted_count);

		omitted->core_type = planner->core_type;
		omitted->reason = absence == QUALITY_PENDING ? absence : QUALITY_NOT_SCHEDULED;
		text_copy(omitted->name, sizeof(omitted->name), events[i]->name);
	}
	free(events);
}

static double largest_share(const struct perf_matches *matches)
{
	double share = 0;

	for (size_t i = 0; i < matches->count; i++)
		if (value_known(matches->matches[i].scaled))
			share = fmax(share, fmax(matches->matches[i].share, LEAST_SHARE));
	return share;
}

/* Returns what each core type's largest share is a part of, or 0 if the counts are not those of
 * tasks that moved between core types. What is missing from 1 was lost to taking turns. */
static double total_presence(const struct perf_matches *matches, unsigned types, bool per_cpu)
{
	double total = 0;

	for (unsigned i = 0; i < types; i++)
		total += largest_share(&matches[i]);
	return types > 1 && !per_cpu && total <= SHARE_SLACK ? total : 0;
}

static void add_core_type(struct planner *planner)
{
	const size_t set_count = model_cpu_events(planner->result->model)->set_count;

	add_always_on(planner);
	for (unsigned set = 0; set < set_count; set++)
		for (size_t group = 0; group < planner->matches->group_count; group++)
			if (planner->sets[set].count > 0)
				add_set(planner, set, group);
}

void perf_plan(struct perfstat *result, const struct perf_matches *matches, bool per_cpu)
{
	const unsigned types = model_machine(result->model)->core_type_count;
	const double total = total_presence(matches, types, per_cpu);
	const struct value cpu = result->run.task.figures[FIGURE_CPU_SECONDS];
	struct planner planners[MACHINE_MAX_CORE_TYPES];
	struct reading *readings = NULL;
	double weights[MACHINE_MAX_CORE_TYPES], weight = 0;

	for (unsigned i = 0; i < types; i++) {
		struct planner *planner = &planners[i];

		*planner = (struct planner){
			result,	     &readings,
			i,	     model_cpu_events(result->model)->sets[i],
			&matches[i], .presence = total > 0 ? largest_share(&matches[i]) / total : 0
		};
		choose_leaders(planner);
		pool_leaders(planner);
		explain_absences(planner);
		weights[i] = 1 + planner->wholes[0];
		weight += weights[i];
	}
	for (unsigned i = 0; i < types; i++) {
		/* Only ratios of these times matter, so any length does where there is none. */
		const double seconds = value_known(cpu) ? fmin(cpu.number, MAX_COUNT / 1e9) : 1;

		planners[i].enabled_ns = fmax(1, 1e9 * seconds * weights[i] / weight);
		if (planners[i].leaders[0] || planners[i].leaders[1])
			add_core_type(&planners[i]);
	}

	const size_t size = result->run.task.reading_count * sizeof(*readings);

	if (readings)
		result->run.task.readings =
			memcpy(arena_alloc(&result->arena, size), readings, size);
	free(readings);
}
