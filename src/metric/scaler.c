#include "scaler.h"

#include <math.h>
#include <string.h>

#include "sum.h"

/* Events of a group are not read at one instant, and those of two groups not even at one time. */
#define PART_TOLERANCE 1.05
#define PART_SLACK 1000

/* Long enough that a working cycle counter cannot stay at 0. */
#define MUST_TICK_NS 10e6

/* Where an event is counted. */
struct place {
	size_t group; /* NAME_NONE if nowhere. */
	size_t slot;
	enum quality absence;
};

/* A task's readings of one group, added up. */
struct tally {
	double enabled_ns, running_ns;
	double scheduled_ns; /* The time enabled of the readings that ran at all. */
	double counts[GROUP_MAX_EVENTS];
	double factor;	      /* From `counts` to the whole time enabled of the always-on group. */
	double cycles_seen;   /* While the group was really counting. */
	enum quality quality; /* Of every count. */
};

struct gauge {
	const struct catalog *catalog;
	const struct cpu *cpu;
	const struct plan *plan;
	unsigned core_type;
	double min_cycles;
	size_t always_on; /* A group, or NAME_NONE. */
	struct place anchors[ANCHOR_COUNT];
	struct place **places; /* By quantity, then by event. */
	struct tally *tallies; /* By group. */
};

/* The context of a quantity's formula. */
struct probe {
	const struct gauge *gauge;
	size_t quantity;
};

struct group_search {
	const struct gauge *gauge;
	size_t group;
	bool holds_all;
};

static struct place place_in(const struct gauge *gauge, size_t group, size_t event)
{
	const char *name = gauge->cpu->events[event].event.name;

	if (group != NAME_NONE && gauge->plan->groups[group].core_type == gauge->core_type)
		for (size_t slot = 0; slot < gauge->plan->groups[group].count; slot++)
			if (strcmp(gauge->plan->groups[group].events[slot].name, name) == 0)
				return (struct place){ group, slot, QUALITY_MEASURED };
	return (struct place){ NAME_NONE, 0, plan_absence(gauge->plan, gauge->core_type, name) };
}

static void check_held(void *context, size_t event)
{
	struct group_search *search = context;

	if (place_in(search->gauge, search->group, event).group == NAME_NONE)
		search->holds_all = false;
}

static bool holds_all(const struct gauge *gauge, size_t group, size_t quantity)
{
	struct group_search search = { gauge, group, true };

	formula_visit(gauge->cpu->quantities[quantity], check_held, &search);
	return search.holds_all;
}

/* Other groups than these do not run when only the quantity's set is demanded. */
static bool serves(const struct gauge *gauge, size_t group, size_t quantity)
{
	return gauge->plan->groups[group].set == gauge->catalog->quantities[quantity].set;
}

/* Counts taken together make exact ratios, so one group is better than several. */
static size_t best_group(const struct gauge *gauge, size_t quantity)
{
	if (!holds_all(gauge, gauge->always_on, quantity))
		for (size_t group = 0; group < gauge->plan->group_count; group++)
			if (serves(gauge, group, quantity) && holds_all(gauge, group, quantity))
				return group;
	return gauge->always_on;
}

static struct place find_place(const struct gauge *gauge, size_t quantity, size_t best,
			       size_t event)
{
	struct place place = place_in(gauge, best, event);

	if (place.group == NAME_NONE)
		place = place_in(gauge, gauge->always_on, event);
	for (size_t group = 0; group < gauge->plan->group_count && place.group == NAME_NONE;
	     group++)
		if (serves(gauge, group, quantity))
			place = place_in(gauge, group, event);
	return place;
}

struct gauge *gauge_new(struct arena *arena, const struct model *model, const struct plan *plan,
			unsigned core_type)
{
	struct gauge *gauge = arena_alloc(arena, sizeof(*gauge));
	const size_t events = model->cpus[core_type].event_names.count;

	*gauge = (struct gauge){
		.catalog = model->catalog,
		.cpu = &model->cpus[core_type],
		.plan = plan,
		.core_type = core_type,
		.min_cycles = model_constant(model, "min_cycles").number,
		.always_on = NAME_NONE,
		.places = arena_alloc(arena, model_quantity_count(model) * sizeof(struct place *)),
		.tallies = arena_alloc(arena, plan->group_count * sizeof(*gauge->tallies)),
	};
	for (size_t group = 0; group < plan->group_count; group++)
		if (plan->groups[group].core_type == core_type && plan->groups[group].always_on)
			gauge->always_on = group;
	for (size_t anchor = 0; anchor < ANCHOR_COUNT; anchor++)
		gauge->anchors[anchor] = place_in(gauge, gauge->always_on, anchor);
	for (size_t quantity = 0; quantity < model_quantity_count(model); quantity++) {
		const size_t best = best_group(gauge, quantity);

		gauge->places[quantity] = arena_alloc(arena, events * sizeof(struct place));
		for (size_t event = 0; event < events; event++)
			gauge->places[quantity][event] = find_place(gauge, quantity, best, event);
	}
	return gauge;
}

static struct value nominal_count(void *context, size_t event)
{
	const struct probe *probe = context;

	return (struct value){ 1, probe->gauge->places[probe->quantity][event].absence };
}

enum quality gauge_availability(const struct gauge *gauge, size_t quantity)
{
	const struct value value = formula_eval(gauge->cpu->quantities[quantity], nominal_count,
						&(struct probe){ gauge, quantity });

	return value.quality <= QUALITY_TOO_FEW ? QUALITY_MEASURED : value.quality;
}

static void tally_reading(struct gauge *gauge, const struct reading *reading)
{
	const struct group_plan *group = &gauge->plan->groups[reading->group];
	struct tally *tally = &gauge->tallies[reading->group];
	const double enabled_ns = fmax((double)reading->enabled_ns, (double)reading->running_ns);

	tally->enabled_ns += enabled_ns;
	if (reading->running_ns == 0)
		return;

	const double scale = group->always_on ? enabled_ns / (double)reading->running_ns : 1;

	tally->running_ns += (double)reading->running_ns;
	tally->scheduled_ns += enabled_ns;
	for (size_t slot = 0; slot < group->count; slot++)
		tally->counts[slot] += scale * (double)reading->counts[slot];
}

static struct value count_at(const struct gauge *gauge, struct place place, size_t event)
{
	if (place.group == NAME_NONE)
		return value_absent(place.absence);

	const struct tally *tally = &gauge->tallies[place.group];
	const struct value count = { tally->counts[place.slot] * tally->factor, tally->quality };

	if (value_known(count) && count.number == 0 && gauge->cpu->events[event].must_count &&
	    tally->cycles_seen >= gauge->min_cycles)
		return value_absent(QUALITY_IMPLAUSIBLE);
	return count;
}

static struct value anchor_count(const struct gauge *gauge, enum anchor anchor)
{
	return count_at(gauge, gauge->anchors[anchor], anchor);
}

static void scale_always_on(struct gauge *gauge)
{
	struct tally *tally = &gauge->tallies[gauge->always_on];

	if (tally->running_ns == 0) {
		tally->quality = QUALITY_NOT_SCHEDULED;
		return;
	}

	const double share = tally->running_ns / tally->enabled_ns;

	tally->factor = tally->enabled_ns / tally->scheduled_ns;
	tally->quality = share < WHOLE_SHARE ? QUALITY_SCALED : QUALITY_MEASURED;
	tally->cycles_seen = share * anchor_count(gauge, ANCHOR_CYCLES).number;
	/* With only user mode counted, a task that stays in the kernel rightly has no cycles. */
	if (tally->cycles_seen == 0 && gauge->plan->kernel_mode &&
	    gauge->anchors[ANCHOR_CYCLES].group != NAME_NONE && tally->running_ns >= MUST_TICK_NS)
		tally->quality = QUALITY_IMPLAUSIBLE;
}

/* A group that takes turns saw some part of the task's work. Its anchor tells which part. */
static void scale_by_anchor(struct gauge *gauge, size_t group)
{
	struct tally *tally = &gauge->tallies[group];
	const struct value whole =
		anchor_count(gauge, gauge->catalog->set_anchors[gauge->plan->groups[group].set]);

	if (!value_known(whole)) {
		tally->quality = whole.quality;
	} else if (tally->running_ns == 0) {
		tally->quality = tally->enabled_ns > 0 ? QUALITY_NOT_SCHEDULED : QUALITY_PENDING;
	} else if (tally->counts[0] == 0 || whole.number == 0) {
		tally->quality = QUALITY_TOO_FEW;
	} else {
		tally->factor = whole.number / tally->counts[0];
		tally->cycles_seen = anchor_count(gauge, ANCHOR_CYCLES).number / tally->factor;
		tally->quality =
			gauge->plan->groups[group].never_waited ? whole.quality : QUALITY_SCALED;
	}
}

static struct value event_count(void *context, size_t event)
{
	const struct probe *probe = context;

	return count_at(probe->gauge, probe->gauge->places[probe->quantity][event], event);
}

/* Where a part exceeds its whole, the one that was measured less well gives way. */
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

static void derive_quantities(const struct gauge *gauge, struct value *quantities)
{
	for (size_t i = 0; i < gauge->catalog->quantity_names.count; i++) {
		const size_t whole = gauge->catalog->quantities[i].whole;

		quantities[i] = formula_eval(gauge->cpu->quantities[i], event_count,
					     &(struct probe){ gauge, i });
		/* Vendors' corrections are averages, and can take away more than there is. */
		quantities[i].number = fmax(quantities[i].number, 0);
		if (whole != NAME_NONE)
			reconcile(&quantities[i], &quantities[whole]);
	}
}

struct gauge_times gauge_read(struct gauge *gauge, const struct task_sample *task,
			      struct value *quantities)
{
	const struct plan *plan = gauge->plan;

	if (gauge->always_on == NAME_NONE)
		return (struct gauge_times){ 0 };
	memset(gauge->tallies, 0, plan->group_count * sizeof(*gauge->tallies));
	for (size_t i = 0; i < task->reading_count; i++)
		if (task->readings[i].group < plan->group_count)
			tally_reading(gauge, &task->readings[i]);

	const struct tally *always_on = &gauge->tallies[gauge->always_on];

	if (always_on->enabled_ns > 0) {
		scale_always_on(gauge);
		for (size_t group = 0; group < plan->group_count; group++)
			if (plan->groups[group].core_type == gauge->core_type &&
			    group_takes_turns(&plan->groups[group]))
				scale_by_anchor(gauge, group);
		derive_quantities(gauge, quantities);
	}
	return (struct gauge_times){ always_on->enabled_ns / 1e9, always_on->running_ns / 1e9 };
}
