/* Parses perf's event names, matches them to the events of a CPU, and infers perf's groups. */
#include <ctype.h>
#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "perfstat.h"
#include "stalltop/metric/event_spec.h"

#define MODIFIERS "ukhpPGHSDIWebRUK"
#define CONFIG_ANY_THREAD (1ULL << 21)
#define SAME_SHARE 0.00005 /* Half of the last digit that perf prints. */

/* The bits for privilege, interrupt and enabling, which some tools print and the kernel ignores. */
#define IGNORED_BITS 0x530000ULL

/* Reads modifiers such as "u" or ":u". Returns false if one is unknown, or for the hypervisor. */
static bool read_modifiers(struct perf_name *name, const char *text)
{
	const bool user = strpbrk(text, "uU"), kernel = strpbrk(text, "kK");

	if (user != kernel)
		name->mode = user ? PERF_MODE_USER : PERF_MODE_KERNEL;
	return text[strspn(text, ":" MODIFIERS)] == '\0' && (user || kernel || !strchr(text, 'h'));
}

static bool read_term(struct perf_name *name, const char *key, uint64_t value)
{
	static const struct {
		const char *key;
		unsigned shift;
	} fields[] = { { "config", 0 }, { "umask", 8 }, { "edge", 18 },
		       { "any", 21 },	{ "inv", 23 },	{ "cmask", 24 } };
	struct event *event = &name->event;

	if (strcasecmp(key, "event") == 0) {
		/* On AMD, the event number's high bits start at bit 32. */
		event->config |=
			text_after(name->pmu, "armv") ? value : (value & 0xff) | value >> 8 << 32;
		return true;
	}
	if (strcasecmp(key, "config1") == 0 || strcasecmp(key, "frontend") == 0) {
		event->config1 = value;
		return true;
	}
	for (size_t i = 0; i < ARRAY_LENGTH(fields); i++) {
		if (strcasecmp(key, fields[i].key) == 0) {
			event->config |= value << fields[i].shift;
			return true;
		}
	}
	return strcasecmp(key, "period") == 0;
}

/* Reads an event's name, or terms such as "event=0xa3,umask=0x14". */
static bool read_terms(struct perf_name *name, char *terms)
{
	struct error unused;

	if (!strpbrk(terms, "=,")) {
		name->has_code = event_parse(&name->event, terms, terms, &unused) == 0;
		return name->event.name[0] != '\0';
	}
	name->event.type = PERF_TYPE_RAW;
	name->has_code = true;
	for (char *term; (term = text_next_word(&terms));) {
		const char *key = strsep(&term, "=");
		char *end = NULL;
		const uint64_t value = term ? strtoull(term, &end, 0) : 1;

		if (strcasecmp(key, "name") != 0 && ((end && *end) || !read_term(name, key, value)))
			return false;
	}
	return true;
}

bool perf_name_parse(struct perf_name *name, const char *text)
{
	char copy[PERF_NAME_SIZE];
	char *rest = copy;

	*name = (struct perf_name){ 0 };
	text_copy(copy, sizeof(copy), text);

	char *body = strsep(&rest, "/");

	if (rest) {
		for (size_t i = 0; body[i] && i + 1 < sizeof(name->pmu); i++)
			name->pmu[i] = (char)tolower((unsigned char)body[i]);
		body = strsep(&rest, "/");
		if (!rest || !read_modifiers(name, rest))
			return false;
		if (strcmp(name->pmu, "cpu") == 0)
			name->pmu[0] = '\0';
		else if (!text_after(name->pmu, "cpu_") && !text_after(name->pmu, "armv"))
			return false;
	}
	/* Some versions put the modifiers inside the slashes. */
	rest = body;
	body = strsep(&rest, ":");
	return (!rest || read_modifiers(name, rest)) && read_terms(name, body);
}

bool perf_event_is_privileged(const struct event *event)
{
	return event->type == PERF_TYPE_RAW && (event->config & CONFIG_ANY_THREAD);
}

/* Compares by name if the count has no code, and otherwise by code. */
static bool is_count_of(const struct perf_count *count, const struct perf_core *core,
			const struct event *event)
{
	const struct event *own = &count->name.event;

	if (count->core_type != core->type)
		return false;
	if (!count->name.has_code)
		return strcasecmp(own->name, event->name) == 0;
	if (own->type != PERF_TYPE_RAW)
		return own->type == event->type && own->config == event->config;
	return core->known && own->type == event->type && own->config1 == event->config1 &&
	       (own->config & ~IGNORED_BITS) == event->config;
}

static struct perf_match match_of(const struct perfstat *perfstat, const struct event *event,
				  size_t position)
{
	const struct perf_sum *sum = perfstat->counts[position].sum;
	const double lines = sum->counted + sum->missed;

	if (sum->counted == 0)
		return (struct perf_match){ event, value_absent(sum->absence),
					    .position = position };
	return (struct perf_match){ event, value_measured(sum->scaled * lines / sum->counted),
				    sum->raw, sum->shares / lines, .position = position };
}

/* Marks each count of `alias` as used, and adds it as a match for `event` unless that is NULL. */
static void add_each(struct perfstat *perfstat, struct perf_core *core, const struct event *event,
		     struct event alias)
{
	for (size_t i = 0; i < perfstat->count; i++) {
		if (!is_count_of(&perfstat->counts[i], core, &alias))
			continue;
		perfstat->counts[i].used = true;
		if (event)
			*ARRAY_PUSH(core->matches, core->match_count) =
				match_of(perfstat, event, i);
	}
}

static struct event parse_alias(char *text)
{
	struct perf_name name;

	perf_name_parse(&name, text_next_word(&text));
	if (!name.has_code)
		name.event.type = PERF_TYPE_MAX;
	return name.event;
}

/* Adds the sum of `parts`, as in "a + b". Returns false if the file lacks a count of one. */
static bool add_sum(struct perfstat *perfstat, struct perf_core *core, const struct event *event,
		    char *parts)
{
	struct perf_match total = { 0 };
	size_t positions[SET_MAX_EVENTS], count = 0;

	for (char *part; count < ARRAY_LENGTH(positions) && (part = strsep(&parts, "+"));) {
		const struct event alias = parse_alias(part);
		size_t at = 0;

		while (at < perfstat->count && !is_count_of(&perfstat->counts[at], core, &alias))
			at++;
		if (at == perfstat->count || perfstat->counts[at].sum->counted == 0)
			return false;

		const struct perf_match match = match_of(perfstat, event, at);

		if (count == 0) {
			total = match;
		} else {
			total.scaled.number += match.scaled.number;
			total.raw += match.scaled.number * total.share;
		}
		positions[count++] = at;
	}
	while (count > 0)
		perfstat->counts[positions[--count]].used = true;
	*ARRAY_PUSH(core->matches, core->match_count) = total;
	return true;
}

/* Adds the event to the wanted ones, unless it is there already, and matches it under its own name
 * and its aliases. An alias that is a sum supersedes those after it. */
static void add_event(struct perfstat *perfstat, struct perf_core *core, const struct event *event)
{
	const struct event **wanted = core->wanted;

	for (; *wanted; wanted++)
		if (strcmp((*wanted)->name, event->name) == 0)
			return;
	*wanted = event;

	const char *aliases = metrics_aliases(perfstat->metrics, core->type, event->name);
	char *rest = *aliases ? arena_copy(&perfstat->arena, aliases, strlen(aliases) + 1) : NULL;
	bool summed = false;

	add_each(perfstat, core, event, *event);
	for (char *alias; (alias = strsep(&rest, ","));) {
		if (strchr(alias, '+'))
			summed = summed || add_sum(perfstat, core, event, alias);
		else
			add_each(perfstat, core, summed ? NULL : event, parse_alias(alias));
	}
}

static int compare_positions(const void *left, const void *right)
{
	const struct perf_match *a = left, *b = right;
	const int order = COMPARE(a->position, b->position);

	return order ? order : strcmp(a->event->name, b->event->name);
}

/* Divides a run of equal shares into groups, wherever an event repeats. A group's leader is usually
 * written first. Where it is last, the run has to be divided from its end. */
static void divide_run(struct perf_core *core, struct perf_match *run, size_t count)
{
	const struct event *leaders = core->sets[SET_MAIN].events;
	const struct event *first = run[0].event, *last = run[count - 1].event;
	const bool backwards = last == &leaders[0] && first != last && first != &leaders[1];

	for (size_t start = 0, i = 0; i < count; i++) {
		struct perf_match *match = &run[backwards ? count - 1 - i : i];

		for (size_t j = start; j < i; j++) {
			if (run[backwards ? count - 1 - j : j].event == match->event) {
				core->group_count++;
				start = i;
				break;
			}
		}
		match->group = core->group_count;
	}
	core->group_count++;
}

/* perf does not print its groups, but their members are adjacent and have the same share. */
static void find_groups(struct perf_core *core, struct arena *arena)
{
	struct perf_match *matches = core->matches;
	const size_t count = core->match_count;

	ARRAY_SORT(matches, count, compare_positions);
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count &&
		       (!value_known(matches[end].scaled) ||
			fabs(matches[end].share - matches[start].share) < SAME_SHARE))
			end++;
		divide_run(core, &matches[start], end - start);
	}
	core->group_starts = arena_alloc(arena, core->group_count * sizeof(*core->group_starts));
	for (size_t i = count; i-- > 0;)
		core->group_starts[matches[i].group] = i;
}

void perf_match_core(struct perfstat *perfstat, unsigned type)
{
	const struct cpu_events *events = metrics_cpu_events(perfstat->metrics);
	const size_t most_wanted = events->set_count * SET_MAX_EVENTS + 1;
	struct perf_core *core = &perfstat->cores[type];

	free(core->matches);
	*core = (struct perf_core){
		.type = type,
		.known = !metrics_machine(perfstat->metrics)->core_types[type].unknown,
		.sets = events->sets[type],
		.set_count = events->set_count,
		.wanted = arena_alloc(&perfstat->arena, most_wanted * ELEMENT_SIZE(core->wanted)),
	};
	for (size_t set = 0; set < core->set_count; set++)
		for (size_t i = 0; i < core->sets[set].count; i++)
			add_event(perfstat, core, &core->sets[set].events[i]);
	find_groups(core, &perfstat->arena);
}

const struct perf_match *perf_match_find(const struct perf_core *core, const char *event,
					 size_t group)
{
	const bool any = group == PERF_ANY_GROUP;

	for (size_t i = any ? 0 : core->group_starts[group];
	     i < core->match_count && (any || core->matches[i].group == group); i++) {
		const struct perf_match *match = &core->matches[i];

		if (value_known(match->scaled) && strcmp(match->event->name, event) == 0)
			return match;
	}
	return NULL;
}

enum quality perf_match_absence(const struct perf_core *core, const char *event)
{
	for (size_t i = 0; i < core->match_count; i++)
		if (strcmp(core->matches[i].event->name, event) == 0)
			return core->matches[i].scaled.quality;
	return QUALITY_PENDING;
}
