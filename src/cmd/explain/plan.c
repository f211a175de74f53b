/* Turns the matched counts into a plan and readings, undoing perf's scaling where it differs from
 * ours. */
#include "plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"

#define LEADERS 2	    /* Cycles and instructions, with which the main set starts. */
#define WHOLE 0.9999	    /* A share that perf prints as 100%. */
#define SHARE_SLACK 1.02    /* Clocks disagree by less. */
#define LEAST_SHARE 0.00005 /* Below what perf prints as 0.01%. */
#define MAX_COUNT 1.8e19    /* What a reading holds. */

/* The work on one core type. */
struct plan_builder {
	struct perfstat *result;
	struct reading **readings;
	unsigned core_type;
	const struct event_set *sets;
	const struct perf_matches *matches;
	double presence; /* The share of the time that the task spent here; 0 if not divided. */
	double enabled_ns;
	const struct perf_match *leaders[LEADERS]; /* Those of the always-on group, or NULL. */
	double wholes[LEADERS];			   /* Their counts for the whole time. */
	double leader_share;			   /* Of the time in which they were counted. */
};

/* The share of the task's time on this core type in which the event was counted. */
static double share_of(const struct plan_builder *builder, const struct perf_match *match)
{
	const double share =
		builder->presence > 0 ? match->share / builder->presence : match->share;

	return fmin(1, fmax(share, LEAST_SHARE));
}

/* perf scales a core type's count up to the whole time, as if the task had never left it. */
static double count_of(const struct plan_builder *builder, const struct perf_match *match)
{
	return builder->presence > 0 ? match->raw / share_of(builder, match) : match->scaled.number;
}

static void start_group(struct plan_builder *builder, unsigned set, double share)
{
	struct plan *plan = builder->result->plan;

	*ARRAY_PUSH(*builder->readings, builder->result->run.task.reading_count) = (struct reading){
		.group = (unsigned)plan->group_count,
		.enabled_ns = (uint64_t)builder->enabled_ns,
		.running_ns = (uint64_t)ceil(floor(builder->enabled_ns) * share),
	};
	*ARRAY_PUSH(plan->groups, plan->group_count) = (struct group_plan){
		.core_type = builder->core_type, .set = set, .unmultiplexed = share >= WHOLE
	};
}

static struct group_plan *last_group(const struct plan_builder *builder)
{
	return &builder->result->plan->groups[builder->result->plan->group_count - 1];
}

/* `count` is for the whole time, and a reading holds what was seen. */
static void add_count(struct plan_builder *builder, const struct event *event, double count)
{
	struct group_plan *group = last_group(builder);
	struct reading *reading = &(*builder->readings)[builder->result->plan->group_count - 1];
	const double seen = count * (double)reading->running_ns / (double)reading->enabled_ns;

	reading->counts[group->count] = (uint64_t)fmin(round(seen), MAX_COUNT);
	group->events[group->count++] = *event;
}

static const struct perf_match *find_leader(const struct plan_builder *builder, size_t leader,
					    size_t group)
{
	return perf_match_find(builder->matches, builder->sets[SET_MAIN].events[leader].name,
			       group);
}

/* The leader's count that goes with the events of one of perf's groups. A group without it has to
 * rely on its other leader, or on perf's scaling by time. */
static double leader_count(const struct plan_builder *builder, size_t leader, size_t group)
{
	const double whole = builder->wholes[leader];

	for (size_t i = 0; i < LEADERS; i++) {
		const struct perf_match *main = builder->leaders[(leader + i) % LEADERS];
		const struct perf_match *own = find_leader(builder, (leader + i) % LEADERS, group);

		if (own && main && builder->wholes[(leader + i) % LEADERS] > 0 &&
		    fmin(share_of(builder, own), share_of(builder, main)) < WHOLE)
			return whole * count_of(builder, own) /
			       builder->wholes[(leader + i) % LEADERS];
	}
	return whole;
}

/* The first group that has both leaders gives an exact IPC. */
static void choose_leaders(struct plan_builder *builder)
{
	size_t group = 0;

	while (group < builder->matches->group_count &&
	       !(find_leader(builder, 0, group) && find_leader(builder, 1, group)))
		group++;
	for (size_t i = 0; i < LEADERS; i++)
		builder->leaders[i] = find_leader(
			builder, i, group < builder->matches->group_count ? group : PERF_ANY_GROUP);
}

/* One group of many sees little of a run, so all that have both leaders are put together. */
static void pool_leaders(struct plan_builder *builder)
{
	double seen[LEADERS] = { 0 }, shares = 0;

	for (size_t group = 0; group < builder->matches->group_count; group++) {
		const struct perf_match *pair[LEADERS] = { find_leader(builder, 0, group),
							   find_leader(builder, 1, group) };

		if (!pair[0] || !pair[1])
			continue;
		shares += share_of(builder, pair[0]);
		for (size_t i = 0; i < LEADERS; i++)
			seen[i] += count_of(builder, pair[i]) * share_of(builder, pair[0]);
	}
	builder->leader_share = shares > 0 ? fmin(1, shares) : 1;
	for (size_t i = 0; i < LEADERS; i++) {
		if (shares > 0) {
			builder->wholes[i] = seen[i] / shares;
		} else if (builder->leaders[i]) {
			builder->wholes[i] = count_of(builder, builder->leaders[i]);
			builder->leader_share =
				fmin(builder->leader_share, share_of(builder, builder->leaders[i]));
		}
	}
}

static void add_always_on(struct plan_builder *builder)
{
	const struct event_set *set = &builder->sets[SET_MAIN];
	const struct perf_match *const *leaders = builder->leaders;
	const double cycles = leaders[0] ? count_of(builder, leaders[0]) : 0;
	const double factor = cycles > 0 ? builder->wholes[0] / cycles : 1;

	start_group(builder, SET_MAIN, builder->leader_share);
	last_group(builder)->always_on = true;
	for (size_t i = 0; i < set->count && i < GROUP_MAX_EVENTS; i++) {
		const struct perf_match *match = i < LEADERS ? leaders[i] : NULL;

		if (i >= LEADERS && leaders[0])
			match = perf_match_find(builder->matches, set->events[i].name,
						leaders[0]->group);
		if (match)
			add_count(builder, &set->events[i],
				  i < LEADERS ? builder->wholes[i]
					      : factor * count_of(builder, match));
	}
}

/* Adds the events of a set that one of perf's groups counted. */
static void add_set(struct plan_builder *builder, unsigned index, size_t group)
{
	const struct event_set *set = &builder->sets[index];
	const size_t leader =
		strcmp(set->events[0].name, builder->sets[SET_MAIN].events[0].name) != 0;
	bool started = false;

	if (!builder->leaders[leader] || (index == SET_MAIN && group == builder->leaders[0]->group))
		return;
	for (size_t i = index == SET_MAIN ? LEADERS : 1; i < set->count; i++) {
		const struct perf_match *match =
			perf_match_find(builder->matches, set->events[i].name, group);

		if (!match)
			continue;
		if (!started || last_group(builder)->count == GROUP_MAX_EVENTS) {
			start_group(builder, index, share_of(builder, match));
			add_count(builder, &set->events[0], leader_count(builder, leader, group));
			started = true;
		}
		add_count(builder, &set->events[i], count_of(builder, match));
	}
}

/* The plan gives this reason for any event that is in none of its groups. */
static void explain_absences(const struct plan_builder *builder)
{
	const struct metrics *metrics = builder->result->metrics;
	const struct event **events = perf_wanted_events(metrics, builder->core_type);
	const bool known = !metrics_machine(metrics)->core_types[builder->core_type].unknown;
	struct plan *plan = builder->result->plan;

	for (size_t i = 0; events[i]; i++) {
		const enum quality absence = perf_match_absence(builder->matches, events[i]->name);

		/* Rules ask for less evidence on a CPU that cannot give more, so an event that was
		 * merely left out must not pass for unsupported. */
		if (absence == QUALITY_UNSUPPORTED || (absence == QUALITY_PENDING && !known))
			continue;

		struct omitted_event *omitted = ARRAY_PUSH(plan->omitted, plan->omitted_count);

		omitted->core_type = builder->core_type;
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
 * tasks that moved between core types. What is missing from 1 was lost to multiplexing. */
static double total_presence(const struct perf_matches *matches, unsigned types, bool per_cpu)
{
	double total = 0;

	for (unsigned i = 0; i < types; i++)
		total += largest_share(&matches[i]);
	return types > 1 && !per_cpu && total <= SHARE_SLACK ? total : 0;
}

static void add_core_type(struct plan_builder *builder)
{
	const size_t set_count = metrics_cpu_events(builder->result->metrics)->set_count;

	add_always_on(builder);
	for (unsigned set = 0; set < set_count; set++)
		for (size_t group = 0; group < builder->matches->group_count; group++)
			if (builder->sets[set].count > 0)
				add_set(builder, set, group);
}

void perf_plan(struct perfstat *result, const struct perf_matches *matches, bool per_cpu)
{
	const unsigned types = metrics_machine(result->metrics)->core_type_count;
	const double total = total_presence(matches, types, per_cpu);
	const struct value cpu = result->run.task.figures[FIGURE_CPU_SECONDS];
	struct plan_builder builders[MACHINE_MAX_CORE_TYPES];
	struct reading *readings = NULL;
	double weights[MACHINE_MAX_CORE_TYPES], weight = 0;

	for (unsigned i = 0; i < types; i++) {
		struct plan_builder *builder = &builders[i];

		*builder = (struct plan_builder){
			result,	     &readings,
			i,	     metrics_cpu_events(result->metrics)->sets[i],
			&matches[i], .presence = total > 0 ? largest_share(&matches[i]) / total : 0
		};
		choose_leaders(builder);
		pool_leaders(builder);
		explain_absences(builder);
		weights[i] = 1 + builder->wholes[0];
		weight += weights[i];
	}
	for (unsigned i = 0; i < types; i++) {
		/* Only ratios of these times matter, so any length does where there is none. */
		const double seconds = value_known(cpu) ? fmin(cpu.number, MAX_COUNT / 1e9) : 1;

		builders[i].enabled_ns = fmax(1, 1e9 * seconds * weights[i] / weight);
		if (builders[i].leaders[0] || builders[i].leaders[1])
			add_core_type(&builders[i]);
	}

	const size_t size = result->run.task.reading_count * sizeof(*readings);

	if (readings)
		result->run.task.readings =
			memcpy(arena_alloc(&result->arena, size), readings, size);
	free(readings);
}
