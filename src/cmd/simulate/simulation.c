/* Stores the counts of a simulation, prices the misses, and ranks the code by their cost. The
 * indexes are the balanced trees of tsearch(), so that no choice of names can slow them down. */
#include "simulation.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"

#define MAX_FUNCTIONS 250000
#define MAX_LINES 2000000

const char *const sim_event_names[] = { "Ir",	"I1mr", "ILmr", "Dr",  "D1mr", "DLmr", "Dw",
					"D1mw", "DLmw", "Bc",	"Bcm", "Bi",   "Bim" };
const char *const sim_cache_names[] = { "I1", "D1", "LL" };
const unsigned sim_penalty_events[] = { SIM_L1_MISSES, SIM_LL_MISSES, SIM_MISPREDICTS };

static int compare_names(const void *left, const void *right)
{
	return strcmp(left, right);
}

static int compare_functions(const void *left, const void *right)
{
	const struct sim_function *a = left, *b = right;

	return a->file != b->file ? COMPARE((uintptr_t)a->file, (uintptr_t)b->file)
				  : COMPARE((uintptr_t)a->name, (uintptr_t)b->name);
}

static int compare_lines(const void *left, const void *right)
{
	const struct sim_line *a = left, *b = right;

	return COMPARE(a->number, b->number);
}

/* Returns the entry of the index that equals `key`, after adding a copy of `key` if need be. */
static void *find_or_copy(struct arena *arena, void **index, const void *key, size_t size,
			  int (*compare)(const void *, const void *))
{
	void **entry = (void **)or_abort(tsearch(key, index, compare));

	if (*entry == key)
		*entry = arena_copy(arena, key, size);
	return *entry;
}

const char *simulation_intern(struct simulation *simulation, const char *raw)
{
	char *clean = text_clean(raw, SIM_MAX_NAME_BYTES);
	const char *name = find_or_copy(&simulation->arena, &simulation->name_index, clean,
					strlen(clean) + 1, compare_names);

	free(clean);
	return name;
}

int simulation_add(struct simulation *simulation, const struct sim_location *location,
		   const struct sim_counts *counts, struct error *err)
{
	const struct sim_function function_key = { simulation, location->function,
						   .file = location->file };
	const struct sim_line line_key = { .number = location->line };
	struct sim_function *function =
		find_or_copy(&simulation->arena, &simulation->function_index, &function_key,
			     sizeof(function_key), compare_functions);
	const bool is_new_line = !tfind(&line_key, &function->line_index, compare_lines);
	struct sim_line *line = find_or_copy(&simulation->arena, &function->line_index, &line_key,
					     sizeof(line_key), compare_lines);

	if (function->line_count == 0)
		*ARRAY_PUSH(simulation->functions, simulation->function_count) = function;
	if (is_new_line) {
		*ARRAY_PUSH(function->lines, function->line_count) = line;
		simulation->line_count++;
	}
	if (simulation->function_count > MAX_FUNCTIONS)
		return error_set(err, -E2BIG, "more than %d functions", MAX_FUNCTIONS);
	if (simulation->line_count > MAX_LINES)
		return error_set(err, -E2BIG, "more than %d source lines", MAX_LINES);
	for (enum sim_event event = 0; event < SIM_EVENT_COUNT; event++) {
		if (counts->of[event] > INT64_MAX - simulation->totals.of[event])
			return error_set(err, -E2BIG, "the total of %s reaches 2^63",
					 sim_event_names[event]);
		simulation->totals.of[event] += counts->of[event];
		function->counts.of[event] += counts->of[event];
		line->counts.of[event] += counts->of[event];
	}
	return 0;
}

int simulation_merge(struct simulation *sum, const struct simulation *part, struct error *err)
{
	for (size_t i = 0; i < part->function_count; i++) {
		const struct sim_function *function = part->functions[i];
		struct sim_location location = { simulation_intern(sum, function->file),
						 simulation_intern(sum, function->name), 0 };

		for (size_t j = 0; j < function->line_count; j++) {
			location.line = function->lines[j]->number;
			if (simulation_add(sum, &location, &function->lines[j]->counts, err) < 0)
				return err->code;
		}
	}
	return 0;
}

void simulation_free(struct simulation *simulation)
{
	for (size_t i = 0; i < simulation->function_count; i++) {
		tdestroy(simulation->functions[i]->line_index, arena_leave);
		free((void *)simulation->functions[i]->lines);
	}
	tdestroy(simulation->function_index, arena_leave);
	tdestroy(simulation->name_index, arena_leave);
	free((void *)simulation->functions);
	arena_free(&simulation->arena);
	*simulation = (struct simulation){ 0 };
}

struct value simulation_sum(const struct simulation *simulation, const struct sim_counts *counts,
			    unsigned events)
{
	double sum = 0;

	if (events & ~simulation->events)
		return value_absent(QUALITY_UNSUPPORTED);
	for (enum sim_event event = 0; event < SIM_EVENT_COUNT; event++)
		if (events & 1U << event)
			sum += (double)counts->of[event];
	return (struct value){ sum, QUALITY_ESTIMATED };
}

/* Sets the cycles lost to the kinds of miss that were simulated. They are absent if none was. */
static void price(const struct simulation *simulation, struct sim_counts *counts)
{
	counts->lost = value_absent(QUALITY_UNSUPPORTED);
	for (size_t i = 0; i < SIM_PENALTY_COUNT; i++) {
		const struct value misses =
			simulation_sum(simulation, counts, sim_penalty_events[i]);

		if (value_known(misses)) {
			counts->lost.number += simulation->costs[i] * misses.number;
			counts->lost.quality = QUALITY_ESTIMATED;
		}
	}
}

static int costlier_first(const struct sim_counts *a, const struct sim_counts *b)
{
	const int order = COMPARE(b->lost.number, a->lost.number);

	return order ? order : COMPARE(b->of[SIM_IR], a->of[SIM_IR]);
}

static int order_lines(const void *left, const void *right)
{
	const struct sim_line *a = *(struct sim_line *const *)left;
	const struct sim_line *b = *(struct sim_line *const *)right;
	const int order = costlier_first(&a->counts, &b->counts);

	return order ? order : compare_lines(a, b);
}

static int order_functions(const void *left, const void *right)
{
	const struct sim_function *a = *(struct sim_function *const *)left;
	const struct sim_function *b = *(struct sim_function *const *)right;
	const int order = costlier_first(&a->counts, &b->counts);

	if (order)
		return order;
	return a->name != b->name ? strcmp(a->name, b->name) : strcmp(a->file, b->file);
}

void simulation_rank(struct simulation *simulation, const double costs[SIM_PENALTY_COUNT],
		     size_t top)
{
	const size_t count = simulation->function_count;

	memcpy(simulation->costs, costs, sizeof(simulation->costs));
	simulation->shown_count = top > 0 && top < count ? top : count;
	price(simulation, &simulation->totals);
	for (size_t i = 0; i < count; i++) {
		struct sim_function *function = simulation->functions[i];

		price(simulation, &function->counts);
		for (size_t j = 0; j < function->line_count; j++)
			price(simulation, &function->lines[j]->counts);
		ARRAY_SORT(function->lines, function->line_count, order_lines);
	}
	ARRAY_SORT(simulation->functions, count, order_functions);
	if (SIM_LL_MISSES & ~simulation->events)
		notes_add(&simulation->notes, &simulation->arena, "no_cache_simulation",
			  "Caches were not simulated, so their misses are not priced. Give "
			  "Cachegrind --cache-sim=yes.");
	if (SIM_MISPREDICTS & ~simulation->events)
		notes_add(&simulation->notes, &simulation->arena, "no_branch_simulation",
			  "Branches were not simulated, so mispredicts are not priced. Give "
			  "Cachegrind --branch-sim=yes.");
}
