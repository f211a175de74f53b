/* Binds the catalog to a machine: builds its event sets, folds the formulas, and finds what each
 * of them needs. */
#include "stalltop/metric/model.h"

#include <errno.h>
#include <stdlib.h>

#include "binding.h"
#include "stalltop/model/snapshot.h"

struct needs_search {
	const struct model *model;
	struct needs *needs;
};

static bool supports(const struct cpu *cpu, size_t quantity)
{
	return formula_fixed_value(cpu->quantities[quantity]).quality != QUALITY_UNSUPPORTED;
}

/* The first core type that can count the quantity, or NULL. */
static const struct cpu *supporter(const struct model *model, size_t quantity)
{
	for (unsigned i = 0; i < model->machine.core_type_count; i++)
		if (supports(&model->cpus[i], quantity))
			return &model->cpus[i];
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

static int build_set(struct model *model, const struct cpu *cpu, size_t index,
		     struct event_set *set, struct error *err)
{
	const struct catalog *catalog = model->catalog;
	bool *wanted = arena_alloc(&model->arena, cpu->event_names.count * sizeof(*wanted));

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

static const struct event **named_events(struct model *model, const struct cpu *cpu)
{
	const struct cpu_events *cpu_events = &model->cpu_events;
	const struct event **named =
		arena_alloc(&model->arena, cpu_events->user_event_count * sizeof(struct event *));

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

static int bind_core_type(struct model *model, unsigned index, struct error *err)
{
	const struct core_type *core = &model->machine.core_types[index];
	struct cpu *cpu = &model->cpus[index];
	struct event_set *sets =
		arena_alloc(&model->arena, model->cpu_events.set_count * sizeof(*sets));
	size_t file;

	if (cpu_select(model->catalog, core, model->machine.smt, &file, err) < 0 ||
	    cpu_compile(cpu, model->catalog, file, core, model->machine.smt, err) < 0)
		return err->code;
	model->cpu_events.sets[index] = sets;
	model->cpu_events.named[index] = named_events(model, cpu);
	model->cpu_events.llc_misses[index] = cpu->miss_event;
	for (size_t i = 0; i < model->cpu_events.set_count; i++)
		if (build_set(model, cpu, i, &sets[i], err) < 0)
			return err->code;
	return 0;
}

static struct value fixed_value(void *context, size_t symbol)
{
	const struct model *model = context;

	return model->symbols[symbol].fixed;
}

static void add_symbol_needs(void *context, size_t symbol)
{
	const struct needs_search *search = context;
	const struct needs *more = &search->model->symbols[symbol].needs;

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
	search->needs->events |= search->model->symbols[symbol].needs.events;
}

static void add_formula_needs(const struct model *model, const struct formula *formula,
			      struct needs *needs)
{
	formula_visit(formula, add_symbol_needs, &(struct needs_search){ model, needs });
	formula_walk(formula, add_symbol_events, &(struct needs_search){ model, needs });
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
	struct model *model = context;
	const struct symbol *symbol = &model->catalog->symbols[index];
	struct bound_symbol *bound = &model->symbols[index];
	const figure_mask coverage =
		figure_bit(FIGURE_CPU_SECONDS) | figure_bit(FIGURE_COVERED_SECONDS);

	if (bound->bound)
		return;
	bound->bound = true;
	bound->fixed = value_absent(QUALITY_PENDING);
	if (symbol->kind == SYMBOL_TOTAL) {
		bind_symbol(model, index - 1, depth);
		*bound = model->symbols[index - 1];
	} else if (symbol->formula) {
		formula_walk(symbol->formula, bind_symbol, model);
		bound->formula = formula_fold(&model->arena, symbol->formula, fixed_value, model);
		bound->fixed = formula_fixed_value(bound->formula);
		add_formula_needs(model, bound->formula, &bound->needs);
	} else if (symbol->kind == SYMBOL_MACHINE) {
		bound->fixed = trait_of(&model->machine, symbol->index);
	} else if (symbol->kind == SYMBOL_FIGURE) {
		bound->needs.figures = figure_bit(symbol->index);
	} else if (symbol->kind == SYMBOL_MEASURED_SECONDS) {
		bound->needs.figures = coverage;
	} else if (symbol->kind == SYMBOL_QUANTITY && supporter(model, symbol->index)) {
		const size_t event = catalog_user_event_index(model->catalog, symbol->index);

		bound->needs.figures = coverage;
		bound->needs.sets = 1U << model->catalog->quantities[symbol->index].set;
		bound->needs.events = event == NAME_NONE ? 0 : (event_mask)1 << event;
	} else if (symbol->kind == SYMBOL_QUANTITY) {
		bound->fixed = value_absent(QUALITY_UNSUPPORTED);
	}
}

static void bind_formulas(struct model *model)
{
	const struct catalog *catalog = model->catalog;
	struct arena *arena = &model->arena;

	model->symbols = arena_alloc(arena, catalog->symbol_names.count * sizeof(*model->symbols));
	for (size_t i = 0; i < catalog->symbol_names.count; i++)
		bind_symbol(model, i, 0);
	model->rules = arena_alloc(arena, catalog->rule_names.count * sizeof(struct formula *));
	for (size_t i = 0; i < catalog->rule_names.count; i++)
		model->rules[i] = formula_fold(arena, catalog->rules[i].when, fixed_value, model);
}

static void list_co_scheduled(struct model *model)
{
	const struct column *column;

	for (size_t i = 0; (column = catalog_column(model->catalog, i)); i++) {
		struct needs needs = { 0 };

		model_column_needs(model, column, &needs);
		if (needs.events)
			*ARRAY_PUSH(model->cpu_events.co_scheduled,
				    model->cpu_events.co_scheduled_count) = needs.events;
	}
}

struct model *model_new(const struct catalog *catalog, const struct machine *machine,
			struct error *err)
{
	struct model *model = xcalloc(1, sizeof(*model));

	model->catalog = catalog;
	model->machine = *machine;
	model->cpu_events.set_count = catalog->set_names.count;
	model->cpu_events.user_events = catalog->user_events;
	model->cpu_events.user_event_count = catalog->user_event_count;
	for (unsigned i = 0; i < machine->core_type_count; i++) {
		if (bind_core_type(model, i, err) < 0) {
			model_free(model);
			return NULL;
		}
	}
	bind_formulas(model);
	list_co_scheduled(model);
	return model;
}

void model_free(struct model *model)
{
	if (!model)
		return;
	for (size_t i = 0; i < ARRAY_LENGTH(model->cpus); i++)
		cpu_release(&model->cpus[i]);
	free(model->cpu_events.co_scheduled);
	arena_free(&model->arena);
	free(model);
}

const struct catalog *model_catalog(const struct model *model)
{
	return model->catalog;
}

const struct machine *model_machine(const struct model *model)
{
	return &model->machine;
}

const struct cpu_events *model_cpu_events(const struct model *model)
{
	return &model->cpu_events;
}

const char *model_set_name(const struct model *model, unsigned set)
{
	return set < model->cpu_events.set_count ? model->catalog->set_names.names[set] : NULL;
}

const char *model_core_name(const struct model *model, unsigned core_type)
{
	return core_type < model->machine.core_type_count ? model->cpus[core_type].name : NULL;
}

const char *model_backend_basis(const struct model *model)
{
	const struct cpu *cpu = supporter(model, model->catalog->backend_cycles);

	return cpu ? cpu->basis : NULL;
}

const char *model_aliases(const struct model *model, unsigned core_type, const char *event)
{
	const struct cpu *cpu = &model->cpus[core_type];
	const size_t index = name_list_index(&cpu->event_names, event);

	return index != NAME_NONE && cpu->events[index].aliases ? cpu->events[index].aliases : "";
}

unsigned model_group_counters(const struct model *model, unsigned core_type)
{
	return (unsigned)model->cpus[core_type].counters;
}

size_t model_quantity_count(const struct model *model)
{
	return model->catalog->quantity_names.count;
}

struct value model_constant(const struct model *model, const char *term)
{
	return model->symbols[name_list_index(&model->catalog->symbol_names, term)].fixed;
}

void model_column_needs(const struct model *model, const struct column *column, struct needs *needs)
{
	const struct column_definition *definition = &model->catalog->columns[column->index];

	if (definition->symbol != NAME_NONE)
		add_symbol_needs(&(struct needs_search){ model, needs }, definition->symbol);
	if (definition->warn)
		add_formula_needs(model, definition->warn, needs);
}

void model_verdict_needs(const struct model *model, struct needs *needs)
{
	struct needs all = { 0 };

	for (size_t i = 0; i < model->catalog->rule_names.count; i++)
		add_formula_needs(model, model->rules[i], &all);
	needs->figures |= all.figures;
	needs->events |= all.events;
	needs->sets |= all.sets & 1U << SET_MAIN;
}
