/* Scales the counts of multiplexed groups by their group leader, and evaluates the CPU file's
 * formulas over them. */
#include "scaler.h"

#include <math.h>
#include <string.h>

#include "sum.h"

/* A part may exceed its whole by this much, because their events are not read at one instant. */
#define PART_TOLERANCE 1.05
#define PART_SLACK 1000

/* Long enough that a working cycle counter cannot stay at 0. */
#define MUST_TICK_NS 10e6

/* Where an event is counted. */
struct event_slot {
	size_t group; /* NAME_NONE if nowhere. */
	size_t slot;
	enum quality absence;
};

/* A task's readings of one group, added up. */
struct group_totals {
	double enabled_ns, running_ns;
	double scheduled_ns; /* The time enabled of the readings that ran at all. */
	double counts[GROUP_MAX_EVENTS];
	double factor;	      /* From `counts` to the whole time enabled of the always-on group. */
	double cycles_seen;   /* While the group was really counting. */
	enum quality quality; /* Of every count. */
};

struct scaler {
	const struct catalog *catalog;
	const struct cpu *cpu;
	const struct plan *plan;
	unsigned core_type;
	double min_cycles;
	size_t always_on; /* A group, or NAME_NONE. */
	struct event_slot leaders[LEADER_COUNT];
	struct event_slot **slots;   /* By quantity, then by event. */
	struct group_totals *groups; /* By group. */
};

/* The context of a quantity's formula. */
struct quantity_inputs {
	const struct scaler *scaler;
	size_t quantity;
};

struct group_search {
	const struct scaler *scaler;
	size_t group;
	bool holds_all;
};

static struct event_slot slot_in(const struct scaler *scaler, size_t group, size_t event)
{
	const char *name = scaler->cpu->events[event].event.name;

	if (group != NAME_NONE && scaler->plan->groups[group].core_type == scaler->core_type)
		for (size_t slot = 0; slot < scaler->plan->groups[group].count; slot++)
			if (strcmp(scaler->plan->groups[group].events[slot].name, name) == 0)
				return (struct event_slot){ group, slot, QUALITY_MEASURED };
	return (struct event_slot){ NAME_NONE, 0,
				    plan_absence(scaler->plan, scaler->core_type, name) };
}

static void check_held(void *context, size_t event)
{
	struct group_search *search = context;

	if (slot_in(search->scaler, search->group, event).group == NAME_NONE)
		search->holds_all = false;
}

static bool holds_all(const struct scaler *scaler, size_t group, size_t quantity)
{
	struct group_search search = { scaler, group, true };

	formula_visit(scaler->cpu->quantities[quantity], check_held, &search);
	return search.holds_all;
}

/* Whether the group runs when only the quantity's set is demanded. */
static bool serves(const struct scaler *scaler, size_t group, size_t quantity)
{
	return scaler->plan->groups[group].set == scaler->catalog->quantities[quantity].set;
}

/* Counts taken together make exact ratios, so one group is better than several. */
static size_t best_group(const struct scaler *scaler, size_t quantity)
{
	if (!holds_all(scaler, scaler->always_on, quantity))
		for (size_t group = 0; group < scaler->plan->group_count; group++)
			if (serves(scaler, group, quantity) && holds_all(scaler, group, quantity))
				return group;
	return scaler->always_on;
}

static struct event_slot find_slot(const struct scaler *scaler, size_t quantity, size_t best,
				   size_t event)
{
	struct event_slot place = slot_in(scaler, best, event);

	if (place.group == NAME_NONE)
		place = slot_in(scaler, scaler->always_on, event);
	for (size_t group = 0; group < scaler->plan->group_count && place.group == NAME_NONE;
	     group++)
		if (serves(scaler, group, quantity))
			place = slot_in(scaler, group, event);
	return place;
}

struct scaler *scaler_new(struct arena *arena, const struct metrics *metrics,
			  const struct plan *plan, unsigned core_type)
{
	struct scaler *scaler = arena_alloc(arena, sizeof(*scaler));
	const size_t events = metrics->cpus[core_type].event_names.count;

	*scaler = (struct scaler){
		.catalog = metrics->catalog,
		.cpu = &metrics->cpus[core_type],
		.plan = plan,
		.core_type = core_type,
		.min_cycles = metrics_constant(metrics, TERM_MIN_CYCLES).number,
		.always_on = NAME_NONE,
		.slots = arena_alloc(arena,
				     metrics_quantity_count(metrics) * sizeof(struct event_slot *)),
		.groups = arena_alloc(arena, plan->group_count * sizeof(*scaler->groups)),
	};
	for (size_t group = 0; group < plan->group_count; group++)
		if (plan->groups[group].core_type == core_type && plan->groups[group].always_on)
			scaler->always_on = group;
	for (size_t leader = 0; leader < LEADER_COUNT; leader++)
		scaler->leaders[leader] = slot_in(scaler, scaler->always_on, leader);
	for (size_t quantity = 0; quantity < metrics_quantity_count(metrics); quantity++) {
		const size_t best = best_group(scaler, quantity);

		scaler->slots[quantity] = arena_alloc(arena, events * sizeof(struct event_slot));
		for (size_t event = 0; event < events; event++)
			scaler->slots[quantity][event] = find_slot(scaler, quantity, best, event);
	}
	return scaler;
}

static struct value nominal_count(void *context, size_t event)
{
	const struct quantity_inputs *inputs = context;

	return (struct value){ 1, inputs->scaler->slots[inputs->quantity][event].absence };
}

enum quality scaler_availability(const struct scaler *scaler, size_t quantity)
{
	const struct value value = formula_eval(scaler->cpu->quantities[quantity], nominal_count,
						&(struct quantity_inputs){ scaler, quantity });

	return value.quality <= QUALITY_TOO_FEW ? QUALITY_MEASURED : value.quality;
}

static void add_reading(struct scaler *scaler, const struct reading *reading)
{
	const struct group_plan *group = &scaler->plan->groups[reading->group];
	struct group_totals *totals = &scaler->groups[reading->group];
	const double enabled_ns = fmax((double)reading->enabled_ns, (double)reading->running_ns);

	totals->enabled_ns += enabled_ns;
	if (reading->running_ns == 0)
		return;

	const double scale = group->always_on ? enabled_ns / (double)reading->running_ns : 1;

	totals->running_ns += (double)reading->running_ns;
	totals->scheduled_ns += enabled_ns;
	for (size_t slot = 0; slot < group->count; slot++)
		totals->counts[slot] += scale * (double)reading->counts[slot];
}

static struct value count_at(const struct scaler *scaler, struct event_slot place, size_t event)
{
	if (place.group == NAME_NONE)
		return value_absent(place.absence);

	const struct group_totals *totals = &scaler->groups[place.group];
	const struct value count = { totals->counts[place.slot] * totals->factor, totals->quality };

	if (value_known(count) && count.number == 0 && scaler->cpu->events[event].must_count &&
	    totals->cycles_seen >= scaler->min_cycles)
		return value_absent(QUALITY_IMPLAUSIBLE);
	return count;
}

static struct value leader_count(const struct scaler *scaler, enum leader leader)
{
	return count_at(scaler, scaler->leaders[leader], leader);
}

static void scale_always_on(struct scaler *scaler)
{
	struct group_totals *totals = &scaler->groups[scaler->always_on];

	if (totals->running_ns == 0) {
		totals->quality = QUALITY_NOT_SCHEDULED;
		return;
	}

	const double share = totals->running_ns / totals->enabled_ns;

	totals->factor = totals->enabled_ns / totals->scheduled_ns;
	totals->quality = share < WHOLE_SHARE ? QUALITY_SCALED : QUALITY_MEASURED;
	totals->cycles_seen = share * leader_count(scaler, LEADER_CYCLES).number;
	/* With only user mode counted, a task that stays in the kernel rightly has no cycles. */
	if (totals->cycles_seen == 0 && scaler->plan->kernel_mode &&
	    scaler->leaders[LEADER_CYCLES].group != NAME_NONE && totals->running_ns >= MUST_TICK_NS)
		totals->quality = QUALITY_IMPLAUSIBLE;
}

/* A multiplexed group saw part of the task's work. Its leader's count says how large a part. */
static void scale_by_leader(struct scaler *scaler, size_t group)
{
	struct group_totals *totals = &scaler->groups[group];
	const struct value whole =
		leader_count(scaler, scaler->catalog->set_leaders[scaler->plan->groups[group].set]);

	if (!value_known(whole)) {
		totals->quality = whole.quality;
	} else if (totals->running_ns == 0) {
		totals->quality = totals->enabled_ns > 0 ? QUALITY_NOT_SCHEDULED : QUALITY_PENDING;
	} else if (totals->counts[0] == 0 || whole.number == 0) {
		totals->quality = QUALITY_TOO_FEW;
	} else {
		totals->factor = whole.number / totals->counts[0];
		totals->cycles_seen = leader_count(scaler, LEADER_CYCLES).number / totals->factor;
		totals->quality =
			scaler->plan->groups[group].unmultiplexed ? whole.quality : QUALITY_SCALED;
	}
}

static struct value event_count(void *context, size_t event)
{
	const struct quantity_inputs *inputs = context;

	return count_at(inputs->scaler, inputs->scaler->slots[inputs->quantity][event], event);
}

/* If a part exceeds its whole, the one with the worse quality is clamped or rejected. */
static void reconcile(struct value *part, struct value *whole)
{
	if (!value_known(*part) || !value_known(*whole) || part->number <= whole->number)
		return;

	struct value *doubted = whole->quality > part->quality ? whole : part;

	if (part->number > whole->number * PART_TOLERANCE + PART_SLACK)
		*doubted = value_absent(QUALITY_IMPLAUSIBLE);
	else
		doubted->number = doubted == part ? whole->number : part->number;
}

static void derive_quantities(const struct scaler *scaler, struct value *quantities)
{
	for (size_t i = 0; i < scaler->catalog->quantity_names.count; i++) {
		const size_t whole = scaler->catalog->quantities[i].whole;

		quantities[i] = formula_eval(scaler->cpu->quantities[i], event_count,
					     &(struct quantity_inputs){ scaler, i });
		/* Vendors' corrections are averages, and can take away more than there is. */
		quantities[i].number = fmax(quantities[i].number, 0);
		if (whole != NAME_NONE)
			reconcile(&quantities[i], &quantities[whole]);
	}
}

struct scaler_times scaler_read(struct scaler *scaler, const struct task_sample *task,
				struct value *quantities)
{
	const struct plan *plan = scaler->plan;

	if (scaler->always_on == NAME_NONE)
		return (struct scaler_times){ 0 };
	memset(scaler->groups, 0, plan->group_count * sizeof(*scaler->groups));
	for (size_t i = 0; i < task->reading_count; i++)
		if (task->readings[i].group < plan->group_count)
			add_reading(scaler, &task->readings[i]);

	const struct group_totals *always_on = &scaler->groups[scaler->always_on];

	if (always_on->enabled_ns > 0) {
		scale_always_on(scaler);
		for (size_t group = 0; group < plan->group_count; group++)
			if (plan->groups[group].core_type == scaler->core_type &&
			    group_is_multiplexed(&plan->groups[group]))
				scale_by_leader(scaler, group);
		derive_quantities(scaler, quantities);
	}
	return (struct scaler_times){ always_on->enabled_ns / 1e9, always_on->running_ns / 1e9 };
}
