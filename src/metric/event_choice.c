/* Folds a CPU's formulas with the missing events taken as absent, and sees what is left of them. */
#include "stalltop/metric/event_choice.h"

#include <string.h>
#include <sys/param.h>

#include "binding.h"

/* An event that only found no counter is not missing: it may get one in the next plan. */
const struct formula *const *cpu_missing_events(const struct cpu *cpu, const struct plan *plan,
						unsigned core_type, struct arena *arena)
{
	const struct formula **missing =
		arena_alloc(arena, cpu->event_names.count * sizeof(struct formula *));

	for (size_t i = LEADER_COUNT; plan && i < cpu->event_names.count; i++) {
		const struct omitted_event *omitted =
			plan_find_omitted(plan, core_type, cpu->events[i].event.name);

		if (omitted && omitted->reason >= QUALITY_DENIED)
			missing[i] = formula_constant(arena, value_absent(omitted->reason));
	}
	return missing;
}

/* Returns the wanted event that comes next in a set, or NAME_NONE. */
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

bool metrics_choose_set(const struct metrics *metrics, const struct plan *plan, unsigned core_type,
			unsigned set, struct event_set *events)
{
	const struct catalog *catalog = metrics->catalog;
	const struct cpu *cpu = &metrics->cpus[core_type];
	struct arena arena = { 0 };
	const struct formula *const *missing = cpu_missing_events(cpu, plan, core_type, &arena);
	bool *wanted = arena_alloc(&arena, cpu->event_names.count * sizeof(*wanted));

	for (size_t i = 0; i < catalog->quantity_names.count; i++) {
		if (catalog->quantities[i].set != set ||
		    catalog->quantities[i].user_event != NAME_NONE)
			continue;
		for (const struct formula_use *use = formula_uses(
			     &arena, formula_fold(&arena, cpu->quantities[i], missing));
		     use; use = use->next)
			wanted[use->name] |= !use->fallback;
	}

	size_t event =
		most_important(cpu, wanted) == NAME_NONE ? NAME_NONE : catalog->set_leaders[set];

	*events = (struct event_set){ 0 };
	for (; event != NAME_NONE && events->count < SET_MAX_EVENTS;
	     event = most_important(cpu, wanted)) {
		events->events[events->count++] = cpu->events[event].event;
		wanted[event] = false;
	}
	arena_free(&arena);
	return event == NAME_NONE;
}

struct moved_events {
	const struct cpu *cpu;
	const struct event_list *list;
};

static struct value one_if_moved(void *context, size_t event)
{
	const struct moved_events *moved = context;

	return value_measured(event < LEADER_COUNT ||
			      event_list_has(moved->list, moved->cpu->events[event].event.name));
}

static bool needs_event(const struct formula *formula, size_t event, struct arena *arena)
{
	for (const struct formula_use *use = formula_uses(arena, formula); use; use = use->next)
		if (use->name == event && !use->fallback)
			return true;
	return false;
}

bool metrics_event_must_move(const struct metrics *metrics, const struct plan *plan,
			     unsigned core_type, const char *event, const struct event_list *moved)
{
	const struct catalog *catalog = metrics->catalog;
	const struct cpu *cpu = &metrics->cpus[core_type];
	const size_t index = name_list_index(&cpu->event_names, event);
	struct arena arena = { 0 };
	const struct formula *const *missing = cpu_missing_events(cpu, plan, core_type, &arena);
	bool must = cpu->events[index].must_count || strcmp(event, cpu->miss_event.name) == 0;

	for (size_t i = 0; !must && i < catalog->quantity_names.count; i++) {
		if (!catalog->quantities[i].must_move)
			continue;

		const struct formula *formula = formula_fold(&arena, cpu->quantities[i], missing);

		must = needs_event(formula, index, &arena) &&
		       value_or_zero(formula_eval(formula, one_if_moved,
						  &(struct moved_events){ cpu, moved })) <= 0;
	}
	arena_free(&arena);
	return must;
}

struct planned_events {
	const struct cpu *cpu;
	const struct plan *plan;
	unsigned core_type;
};

static struct value one_if_planned(void *context, size_t event)
{
	const struct planned_events *planned = context;
	const char *name = planned->cpu->events[event].event.name;
	const struct omitted_event *omitted =
		plan_find_omitted(planned->plan, planned->core_type, name);
	size_t slot;

	if (omitted)
		return value_absent(omitted->reason);
	return plan_find_event(planned->plan, name, &slot) ? value_measured(1)
							   : value_absent(QUALITY_UNSUPPORTED);
}

/* Returns the best quality with which the plan gives the quantity on any core type. */
static enum quality best_quality(const struct metrics *metrics, const struct plan *plan,
				 size_t quantity)
{
	enum quality best = QUALITY_UNSUPPORTED;

	for (unsigned i = 0; i < metrics->machine.core_type_count; i++) {
		struct planned_events planned = { &metrics->cpus[i], plan, i };
		const struct value value =
			formula_eval(planned.cpu->quantities[quantity], one_if_planned, &planned);

		best = MIN(best, value.quality);
	}
	return best;
}

const char *backend_basis(const struct metrics *metrics, bool slots_counted)
{
	const struct catalog *catalog = metrics->catalog;
	const struct cpu *cpu = cpu_with_quantity(metrics, catalog->backend_cycles);

	if (metrics->given)
		return metrics->given_basis;
	if (!slots_counted && cpu_with_quantity(metrics, catalog->backend_slot_cycles))
		return "cycles";
	return cpu ? cpu->basis : NULL;
}

const char *metrics_backend_basis(const struct metrics *metrics, const struct plan *plan)
{
	const struct catalog *catalog = metrics->catalog;

	if (!metrics->given &&
	    best_quality(metrics, plan, catalog->backend_cycles) >= QUALITY_DENIED)
		return NULL;
	return backend_basis(metrics, best_quality(metrics, plan, catalog->backend_slot_cycles) <
					      QUALITY_DENIED);
}

bool metrics_count_memory_stalls(const struct metrics *metrics, const struct plan *plan)
{
	const struct catalog *catalog = metrics->catalog;

	return quality_worst(best_quality(metrics, plan, catalog->backend_cycles),
			     best_quality(metrics, plan, catalog->llc_misses)) <
	       QUALITY_NOT_SCHEDULED;
}
