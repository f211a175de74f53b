/* Binds the catalog to a machine: builds its event sets, folds the formulas, and finds what each
 * of them needs. */
#include "stalltop/metric/metrics.h"

#include <errno.h>
#include <stdlib.h>

#include "binding.h"
#include "stalltop/model/snapshot.h"

struct needs_search {
	const struct metrics *metrics;
	struct needs *needs;
};

static bool supports(const struct cpu *cpu, size_t quantity)
{
	return formula_fixed_value(cpu->quantities[quantity]).quality != QUALITY_UNSUPPORTED;
}

/* The first core type that can count the quantity, or NULL. */
static const struct cpu *supporter(const struct metrics *metrics, size_t quantity)
{
	for (unsigned i = 0; i < metrics->machine.core_type_count; i++)
		if (supports(&metrics->cpus[i], quantity))
			return &metrics->cpus[i];
	return NULL;
}

static void mark_wanted(void *context, size_t event)
{
	bool *wanted = context;

	wanted[event] = true;
}

static size_t most_important(const struct cpu *cpu, const bool *wanted)
{
	size_t best = NAME_NONE;

	for (size_t i = 0; i < cpu->event_names.count; i++) {
		if (wanted[i] && i < LEADER_COUNT)
			return i;
		if (wanted[i] &&
		    (best == NAME_NONE || cpu->events[i].rank < cpu->events[best].rank))
			best = i;
	}
	return best;
}

static int build_set(struct metrics *metrics, const struct cpu *cpu, size_t index,
		     struct event_set *set, struct error *err)
{
	const struct catalog *catalog = metrics->catalog;
	bool *wanted = arena_alloc(&metrics->arena, cpu->event_names.count * sizeof(*wanted));

	for (size_t i = 0; i < catalog->quantity_names.count; i++)
		if (catalog->quantities[i].set == index &&
		    catalog_user_event_index(catalog, i) == NAME_NONE)
			formula_visit(cpu->quantities[i], mark_wanted, wanted);
	if (most_important(cpu, wanted) == NAME_NONE)
		return 0;
	for (size_t event = catalog->set_leaders[index]; event != NAME_NONE;
	     event = most_important(cpu, wanted)) {
		if (set->count == SET_MAX_EVENTS)
			return error_set(err, -E2BIG, "the set '%s' has more than %d events",
					 catalog->set_names.names[index], SET_MAX_EVENTS);
		set->events[set->count++] = cpu->events[event].event;
		wanted[event] = false;
	}
	return 0;
}

static const struct event **named_events(struct metrics *metrics, const struct cpu *cpu)
{
	const struct cpu_events *cpu_events = &metrics->cpu_events;
	const struct event **named =
		arena_alloc(&metrics->arena, cpu_events->user_event_count * sizeof(struct event *));

	for (size_t i = 0; i < cpu_events->user_event_count; i++) {
		const struct user_event *user = &cpu_events->user_events[i];
		const size_t index = user->form == SPEC_NAME ? name_list_index(&cpu->event_names,
									       user->terms[0].name)
							     : NAME_NONE;

		if (index != NAME_NONE)
			named[i] = &cpu->events[index].event;
	}
	return named;
}

static int bind_core_type(struct metrics *metrics, unsigned index, struct error *err)
{
	const struct core_type *core = &metrics->machine.core_types[index];
	struct cpu *cpu = &metrics->cpus[index];
	struct event_set *sets =
		arena_alloc(&metrics->arena, metrics->cpu_events.set_count * sizeof(*sets));
	size_t file;

	if (cpu_select(metrics->catalog, core, metrics->machine.smt, &file, err) < 0 ||
	    cpu_compile(cpu, metrics->catalog, file, core, metrics->machine.smt, err) < 0)
		return err->code;
	metrics->cpu_events.sets[index] = sets;
	metrics->cpu_events.named[index] = named_events(metrics, cpu);
	metrics->cpu_events.llc_misses[index] = cpu->miss_event;
	for (size_t i = 0; i < metrics->cpu_events.set_count; i++)
		if (build_set(metrics, cpu, i, &sets[i], err) < 0)
			return err->code;
	return 0;
}

static struct value fixed_value(void *context, size_t symbol)
{
	const struct metrics *metrics = context;

	return metrics->symbols[symbol].fixed;
}

static void add_symbol_needs(void *context, size_t symbol)
{
	const struct needs_search *search = context;
	const struct needs *more = &search->metrics->symbols[symbol].needs;

	search->needs->figures |= more->figures;
	search->needs->sets |= more->sets;
	search->needs->events |= more->events;
}

/* Whether a user's event works is known only once it is opened, so those of every alternative of an
 * either() are needed. */
static void add_symbol_events(void *context, size_t symbol, size_t depth)
{
	const struct needs_search *search = context;

	(void)depth;
	search->needs->events |= search->metrics->symbols[symbol].needs.events;
}

static void add_formula_needs(const struct metrics *metrics, const struct formula *formula,
			      struct needs *needs)
{
	formula_visit(formula, add_symbol_needs, &(struct needs_search){ metrics, needs });
	formula_walk(formula, add_symbol_events, &(struct needs_search){ metrics, needs });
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

	if (trait == TRAIT_HUGE_PAGES && machine->huge_pages == HUGE_PAGES_UNKNOWN)
		return value_absent(QUALITY_UNSUPPORTED);
	return numbers[trait] > 0 || trait == TRAIT_HUGE_PAGES ? value_measured(numbers[trait])
							       : value_absent(QUALITY_UNSUPPORTED);
}

/* A formula that a user has overridden can use later symbols, so each binds what it uses first. */
static void bind_symbol(void *context, size_t index, size_t depth)
{
	struct metrics *metrics = context;
	const struct symbol *symbol = &metrics->catalog->symbols[index];
	struct bound_symbol *bound = &metrics->symbols[index];
	const figure_mask coverage =
		figure_bit(FIGURE_CPU_SECONDS) | figure_bit(FIGURE_COVERED_SECONDS);

	if (bound->bound)
		return;
	bound->bound = true;
	bound->fixed = value_absent(QUALITY_PENDING);
	if (symbol->kind == SYMBOL_TOTAL) {
		bind_symbol(metrics, index - 1, depth);
		*bound = metrics->symbols[index - 1];
	} else if (symbol->formula) {
		formula_walk(symbol->formula, bind_symbol, metrics);
		bound->formula =
			formula_fold(&metrics->arena, symbol->formula, fixed_value, metrics);
		bound->fixed = formula_fixed_value(bound->formula);
		add_formula_needs(metrics, bound->formula, &bound->needs);
	} else if (symbol->kind == SYMBOL_MACHINE) {
		bound->fixed = trait_of(&metrics->machine, symbol->index);
	} else if (symbol->kind == SYMBOL_FIGURE) {
		bound->needs.figures = figure_bit(symbol->index);
	} else if (symbol->kind == SYMBOL_MEASURED_SECONDS) {
		bound->needs.figures = coverage;
	} else if (symbol->kind == SYMBOL_QUANTITY && supporter(metrics, symbol->index)) {
		const size_t event = catalog_user_event_index(metrics->catalog, symbol->index);

		bound->needs.figures = coverage;
		bound->needs.sets = 1U << metrics->catalog->quantities[symbol->index].set;
		bound->needs.events = event == NAME_NONE ? 0 : (event_mask)1 << event;
	} else if (symbol->kind == SYMBOL_QUANTITY) {
		bound->fixed = value_absent(QUALITY_UNSUPPORTED);
	}
}

static void bind_formulas(struct metrics *metrics)
{
	const struct catalog *catalog = metrics->catalog;
	struct arena *arena = &metrics->arena;

	metrics->symbols =
		arena_alloc(arena, catalog->symbol_names.count * sizeof(*metrics->symbols));
	for (size_t i = 0; i < catalog->symbol_names.count; i++)
		bind_symbol(metrics, i, 0);
	metrics->rules = arena_alloc(arena, catalog->rule_names.count * sizeof(struct formula *));
	for (size_t i = 0; i < catalog->rule_names.count; i++)
		metrics->rules[i] =
			formula_fold(arena, catalog->rules[i].when, fixed_value, metrics);
}

static void list_co_scheduled(struct metrics *metrics)
{
	const struct column *column;

	for (size_t i = 0; (column = catalog_column(metrics->catalog, i)); i++) {
		struct needs needs = { 0 };

		metrics_column_needs(metrics, column, &needs);
		if (needs.events)
			*ARRAY_PUSH(metrics->cpu_events.co_scheduled,
				    metrics->cpu_events.co_scheduled_count) = needs.events;
	}
}

struct metrics *metrics_new(const struct catalog *catalog, const struct machine *machine,
			    struct error *err)
{
	struct metrics *metrics = xcalloc(1, sizeof(*metrics));

	metrics->catalog = catalog;
	metrics->machine = *machine;
	metrics->cpu_events.set_count = catalog->set_names.count;
	metrics->cpu_events.user_events = catalog->user_events;
	metrics->cpu_events.user_event_count = catalog->user_event_count;
	for (unsigned i = 0; i < machine->core_type_count; i++) {
		if (bind_core_type(metrics, i, err) < 0) {
			metrics_free(metrics);
			return NULL;
		}
	}
	bind_formulas(metrics);
	list_co_scheduled(metrics);
	return metrics;
}

void metrics_free(struct metrics *metrics)
{
	if (!metrics)
		return;
	for (size_t i = 0; i < ARRAY_LENGTH(metrics->cpus); i++)
		cpu_release(&metrics->cpus[i]);
	free(metrics->cpu_events.co_scheduled);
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

const char *metrics_backend_basis(const struct metrics *metrics)
{
	const struct cpu *cpu = supporter(metrics, metrics->catalog->backend_cycles);

	return cpu ? cpu->basis : NULL;
}

const char *metrics_aliases(const struct metrics *metrics, unsigned core_type, const char *event)
{
	const struct cpu *cpu = &metrics->cpus[core_type];
	const size_t index = name_list_index(&cpu->event_names, event);

	return index != NAME_NONE && cpu->events[index].aliases ? cpu->events[index].aliases : "";
}

unsigned metrics_group_counters(const struct metrics *metrics, unsigned core_type)
{
	return (unsigned)metrics->cpus[core_type].counters;
}

size_t metrics_quantity_count(const struct metrics *metrics)
{
	return metrics->catalog->quantity_names.count;
}

struct value metrics_constant(const struct metrics *metrics, const char *term)
{
	return metrics->symbols[name_list_index(&metrics->catalog->symbol_names, term)].fixed;
}

void metrics_column_needs(const struct metrics *metrics, const struct column *column,
			  struct needs *needs)
{
	const struct column_definition *definition = &metrics->catalog->columns[column->index];

	if (definition->symbol != NAME_NONE)
		add_symbol_needs(&(struct needs_search){ metrics, needs }, definition->symbol);
	if (definition->warn)
		add_formula_needs(metrics, definition->warn, needs);
}

void metrics_verdict_needs(const struct metrics *metrics, struct needs *needs)
{
	struct needs all = { 0 };

	for (size_t i = 0; i < metrics->catalog->rule_names.count; i++)
		add_formula_needs(metrics, metrics->rules[i], &all);
	needs->figures |= all.figures;
	needs->events |= all.events;
	needs->sets |= all.sets & 1U << SET_MAIN;
}
