/* Adds counts to a simulation. Its indexes are the balanced trees of tsearch(), so that no choice
 * of names in the input can slow it down. */
#include "store.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"

#define MAX_FUNCTIONS 250000
#define MAX_LINES 2000000

static int compare_names(const void *left, const void *right)
{
	return strcmp(left, right);
}

static int compare_integers(uint64_t left, uint64_t right)
{
	return (left > right) - (left < right);
}

static int compare_functions(const void *left, const void *right)
{
	const struct sim_function *a = left, *b = right;

	return a->file != b->file ? compare_integers((uintptr_t)a->file, (uintptr_t)b->file)
				  : compare_integers((uintptr_t)a->name, (uintptr_t)b->name);
}

static int compare_lines(const void *left, const void *right)
{
	const struct sim_line *a = left, *b = right;

	return compare_integers(a->number, b->number);
}

/* The entry that equals `key`. If there was none, it is a new copy of `key`. */
static void *find_or_copy(struct arena *arena, void **index, const void *key, size_t size,
			  int (*compare)(const void *, const void *))
{
	void **entry = (void **)or_abort(tsearch(key, index, compare));

	if (*entry == key)
		*entry = memcpy(arena_alloc(arena, size), key, size);
	return *entry;
}

const char *store_name(struct simulation *simulation, const char *raw)
{
	char *clean = text_clean(raw, STORE_MAX_NAME_BYTES);
	const char *name = find_or_copy(&simulation->arena, &simulation->name_index, clean,
					strlen(clean) + 1, compare_names);

	free(clean);
	return name;
}

static struct sim_function *function_at(struct simulation *simulation,
					const struct sim_location *location)
{
	const struct sim_function key = { .name = location->function, .file = location->file };
	struct sim_function *function =
		find_or_copy(&simulation->arena, &simulation->function_index, &key, sizeof(key),
			     compare_functions);

	if (function->line_count == 0)
		*ARRAY_PUSH(simulation->functions, simulation->function_count) = function;
	return function;
}

static struct sim_line *line_at(struct simulation *simulation, struct sim_function *function,
				uint64_t number)
{
	const struct sim_line key = { .number = number };
	struct sim_line *const *known =
		(struct sim_line *const *)tfind(&key, &function->line_index, compare_lines);

	if (known)
		return *known;

	struct sim_line *line = find_or_copy(&simulation->arena, &function->line_index, &key,
					     sizeof(key), compare_lines);

	*ARRAY_PUSH(function->lines, function->line_count) = line;
	simulation->line_count++;
	return line;
}

int store_add(struct simulation *simulation, const struct sim_location *location,
	      const struct sim_counts *counts, struct error *err)
{
	struct sim_function *function = function_at(simulation, location);
	struct sim_line *line = line_at(simulation, function, location->line);

	if (simulation->function_count > MAX_FUNCTIONS)
		return error_set(err, -E2BIG, "more than %d functions", MAX_FUNCTIONS);
	if (simulation->line_count > MAX_LINES)
		return error_set(err, -E2BIG, "more than %d source lines", MAX_LINES);
	for (enum sim_event event = 0; event < SIM_EVENT_COUNT; event++) {
		if (counts->of[event] > INT64_MAX - simulation->totals.of[event])
			return error_set(err, -E2BIG, "the total of %s reaches 2^63",
					 sim_event_name(event));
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
		struct sim_location location = { .file = store_name(sum, function->file),
						 .function = store_name(sum, function->name) };

		for (size_t j = 0; j < function->line_count; j++) {
			location.line = function->lines[j]->number;
			if (store_add(sum, &location, &function->lines[j]->counts, err) < 0)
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
