/* Binds the catalog to a machine: builds its event sets, folds the formulas, and finds what each
 * of them needs. */
#include "stalltop/metric/metrics.h"

#include <errno.h>
#include <stdlib.h>

#include "binding.h"
#include "stalltop/metric/event_choice.h"

const struct cpu *cpu_with_quantity(const struct metrics *metrics, size_t quantity)
{
	for (unsigned i = 0; i < metrics->machine.core_type_count; i++)
		if (formula_fixed_value(metrics->cpus[i].quantities[quantity]).quality !=
		    QUALITY_UNSUPPORTED)
			return &metrics->cpus[i];
	return NULL;
}

static int bind_core_type(struct metrics *metrics, unsigned index, struct error *err)
{
	const struct catalog *catalog = metrics->catalog;
	const struct core_type *core = &metrics->machine.core_types[index];
	struct cpu_events *events = &metrics->cpu_events;
	struct cpu *cpu = &metrics->cpus[index];
	struct arena *arena = &metrics->arena;
	size_t file;

	if (cpu_select(arena, catalog, core, metrics->machine.smt, &file, err) < 0 ||
	    cpu_compile(cpu, arena, catalog, file, core, metrics->machine.smt, err) < 0)
		return err->code;
	events->llc_misses[index] = cpu->miss_event;
	events->named[index] =
		arena_alloc(arena, events->user_event_count * sizeof(struct event *));
	for (size_t i = 0; i < events->user_event_count; i++) {
		const struct user_event *user = &events->user_events[i];
		const size_t named = user->form == SPEC_NAME ? name_list_index(&cpu->event_names,
									       user->terms[0].name)
							     : NAME_NONE;

		if (named != NAME_NONE)
			events->named[index][i] = &cpu->events[named].event;
	}
	events->sets[index] = arena_alloc(arena, events->set_count * sizeof(struct event_set));
	for (size_t i = 0; i < events->set_count; i++)
		if (!metrics_choose_set(metrics, NULL, index, (unsigned)i, &events->sets[index][i]))
			return error_set(err, -E2BIG, "the set '%s' has more than %d events",
					 catalog->set_names.names[i], SET_MAX_EVENTS);
	return 0;
}

static void needs_add(struct needs *needs, const struct needs *more)
{
	needs->figures |= more->figures;
	needs->sets |= more->sets;
	needs->events |= more->events;
}

static void add_formula_needs(struct metrics *metrics, const struct formula *formula,
			      struct needs *needs)
{
	for (const struct formula_use *use = formula_uses(&metrics->arena, formula); use;
	     use = use->next) {
		/* Whether a user's event works is known only once it is opened, so those of every
		 * alternative of an either() are needed. */
		if (use->fallback)
			needs->events |= metrics->symbols[use->name].needs.events;
		else
			needs_add(needs, &metrics->symbols[use->name].needs);
	}
}

static struct value trait_of(const struct machine *machine, size_t trait)
{
	const double numbers[TRAIT_COUNT] = {
		[TRAIT_NUMA_NODES] = machine->numa_nodes,
		[TRAIT_NOMINAL_GHZ] = machine->nominal_ghz,
		[TRAIT_L2_BYTES] = (double)machine->l2_bytes,
		[TRAIT_LLC_BYTES] = (double)machine->llc_bytes,
		[TRAIT_HUGE_PAGES] = machine->huge_pages,
	};
	const bool known = trait == TRAIT_HUGE_PAGES ? machine->huge_pages != HUGE_PAGES_UNKNOWN
						     : numbers[trait] > 0;

	return known ? value_measured(numbers[trait]) : value_absent(QUALITY_UNSUPPORTED);
}

/* A formula that a user has overridden can use later symbols, so each binds what it uses first. */
static void bind_symbol(struct metrics *metrics, size_t index)
{
	const struct symbol *symbol = &metrics->catalog->symbols[index];
	struct bound_symbol *bound = &metrics->symbols[index];
	struct arena *arena = &metrics->arena;
	const figure_mask coverage =
		figure_bit(FIGURE_CPU_SECONDS) | figure_bit(FIGURE_COVERED_SECONDS);

	if (bound->bound)
		return;
	bound->bound = true;
	if (symbol->kind == SYMBOL_TOTAL) {
		bind_symbol(metrics, index - 1);
		*bound = metrics->symbols[index - 1];
	} else if (symbol->formula) {
		for (const struct formula_use *use = formula_uses(arena, symbol->formula); use;
		     use = use->next)
			bind_symbol(metrics, use->name);
		bound->formula = formula_fold(arena, symbol->formula, metrics->constants);
		add_formula_needs(metrics, bound->formula, &bound->needs);
	} else if (symbol->kind == SYMBOL_MACHINE) {
		bound->formula =
			formula_constant(arena, trait_of(&metrics->machine, symbol->index));
	} else if (symbol->kind == SYMBOL_FIGURE) {
		bound->needs.figures = figure_bit(symbol->index);
	} else if (symbol->kind == SYMBOL_MEASURED_SECONDS) {
		bound->needs.figures = coverage;
	} else if (symbol->kind == SYMBOL_QUANTITY && cpu_with_quantity(metrics, symbol->index)) {
		const struct quantity *quantity = &metrics->catalog->quantities[symbol->index];

		bound->needs = (struct needs){ .figures = coverage, .sets = 1U << quantity->set };
		if (quantity->user_event != NAME_NONE)
			bound->needs.events = (event_mask)1 << quantity->user_event;
	} else if (symbol->kind == SYMBOL_QUANTITY) {
		bound->formula = formula_constant(arena, value_absent(QUALITY_UNSUPPORTED));
	}
	if (bound->formula && formula_fixed_value(bound->formula).quality != QUALITY_PENDING)
		metrics->constants[index] = bound->formula;
}

static void bind_given(struct metrics *metrics, const struct given *given)
{
	metrics->given = true;
	metrics->given_basis = given->basis;
	for (size_t i = 0; i < given->count; i++) {
		const size_t index =
			name_list_index(&metrics->catalog->symbol_names, given->values[i].name);

		if (index == NAME_NONE)
			continue;
		metrics->symbols[index].formula =
			formula_constant(&metrics->arena, given->values[i].value);
		metrics->symbols[index].bound = true;
	}
}

static void bind_formulas(struct metrics *metrics, const struct given *given)
{
	const struct catalog *catalog = metrics->catalog;
	struct arena *arena = &metrics->arena;
	const size_t symbol_count = catalog->symbol_names.count;

	metrics->symbols = arena_alloc(arena, symbol_count * sizeof(*metrics->symbols));
	metrics->constants = arena_alloc(arena, symbol_count * sizeof(struct formula *));
	if (given)
		bind_given(metrics, given);
	for (size_t i = 0; i < symbol_count; i++)
		bind_symbol(metrics, i);
	metrics->rules = arena_alloc(arena, catalog->rule_names.count * sizeof(struct formula *));
	for (size_t i = 0; i < catalog->rule_names.count; i++) {
		metrics->rules[i] = formula_fold(arena, catalog->rules[i].when, metrics->constants);
		add_formula_needs(metrics, metrics->rules[i], &metrics->verdict_needs);
	}
	metrics->verdict_needs.sets &= 1U << SET_MAIN;
}

static void find_column_needs(struct metrics *metrics)
{
	const size_t count = metrics->catalog->column_names.count;
	struct cpu_events *events = &metrics->cpu_events;

	metrics->column_needs = arena_alloc(&metrics->arena, count * sizeof(struct needs));
	events->co_scheduled = arena_alloc(&metrics->arena, count * sizeof(event_mask));
	for (size_t i = 0; i < count; i++) {
		const struct column_definition *column = &metrics->catalog->columns[i];
		struct needs *needs = &metrics->column_needs[i];

		if (column->symbol != NAME_NONE)
			*needs = metrics->symbols[column->symbol].needs;
		if (column->column->field == FIELD_ATTRIBUTE)
			needs->figures =
				figure_bit(attribute_info(column->column->attribute)->figure);
		if (column->warn)
			add_formula_needs(metrics, column->warn, needs);
		if (needs->events)
			events->co_scheduled[events->co_scheduled_count++] = needs->events;
	}
}

struct metrics *metrics_new(const struct catalog *catalog, const struct machine *machine,
			    struct error *err)
{
	return metrics_new_given(catalog, machine, NULL, err);
}

struct metrics *metrics_new_given(const struct catalog *catalog, const struct machine *machine,
				  const struct given *given, struct error *err)
{
	struct metrics *metrics = xcalloc(1, sizeof(*metrics));

	metrics->catalog = catalog;
	metrics->machine = *machine;
	metrics->cpu_events.metrics = metrics;
	metrics->cpu_events.set_count = catalog->set_names.count;
	metrics->cpu_events.user_events = catalog->user_events;
	metrics->cpu_events.user_event_count = catalog->user_event_count;
	for (unsigned i = 0; i < machine->core_type_count; i++) {
		if (bind_core_type(metrics, i, err) < 0) {
			metrics_free(metrics);
			return NULL;
		}
	}
	bind_formulas(metrics, given);
	find_column_needs(metrics);
	return metrics;
}

void metrics_free(struct metrics *metrics)
{
	if (!metrics)
		return;
	arena_free(&metrics->arena);
	free(metrics);
}

const struct catalog *metrics_catalog(const struct metrics *metrics)
{
	return metrics->catalog;
}

const struct machine *metrics_machine(const struct metrics *metrics)
{
	return &metrics->machine;
}

const struct cpu_events *metrics_cpu_events(const struct metrics *metrics)
{
	return &metrics->cpu_events;
}

const char *metrics_set_name(const struct metrics *metrics, unsigned set)
{
	return set < metrics->cpu_events.set_count ? metrics->catalog->set_names.names[set] : NULL;
}

const char *metrics_core_name(const struct metrics *metrics, unsigned core_type)
{
	return core_type < metrics->machine.core_type_count ? metrics->cpus[core_type].name : NULL;
}

const char *metrics_aliases(const struct metrics *metrics, unsigned core_type, const char *event)
{
	const struct cpu *cpu = &metrics->cpus[core_type];
	const size_t index = name_list_index(&cpu->event_names, event);

	return index != NAME_NONE ? cpu->events[index].aliases : "";
}

unsigned metrics_group_counters(const struct metrics *metrics, unsigned core_type)
{
	return (unsigned)metrics->cpus[core_type].counters;
}

size_t metrics_quantity_count(const struct metrics *metrics)
{
	return metrics->catalog->quantity_names.count;
}

const char *metrics_quantity_name(const struct metrics *metrics, size_t quantity)
{
	return metrics->catalog->quantity_names.names[quantity];
}

size_t metrics_total_count(const struct metrics *metrics)
{
	return metrics->catalog->total_count;
}

struct value metrics_constant(const struct metrics *metrics, const char *term)
{
	const size_t index = name_list_index(&metrics->catalog->symbol_names, term);

	return formula_fixed_value(metrics->symbols[index].formula);
}

void metrics_column_needs(const struct metrics *metrics, const struct column *column,
			  struct needs *needs)
{
	needs_add(needs, &metrics->column_needs[column->index]);
}

void metrics_verdict_needs(const struct metrics *metrics, struct needs *needs)
{
	needs_add(needs, &metrics->verdict_needs);
}
