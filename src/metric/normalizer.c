/* Turns a task's readings into counts. It scales multiplexed groups by their group leader,
 * evaluates the CPU file's formulas, adds up the core types, and extrapolates to the CPU time that
 * no counter covered. */
#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "binding.h"

#define QUALITIES (QUALITY_UNSUPPORTED + 1)

/* A part may exceed its whole by this much, because their events are not read at one instant. */
#define PART_TOLERANCE 1.05
#define PART_SLACK 1000

/* Long enough that a working cycle counter cannot stay at 0. */
#define MUST_TICK_NS 10e6

/* A counter that a hypervisor does not back still gets the few events that are emulated. An event
 * that must count has at least this share of the cycles. Every trap adds an instruction, so those
 * have a higher floor, which is still an eighth of the slowest pointer chase. */
#define TRICKLE_SHARE 1e-5
#define TRICKLE_IPC 1e-3
/* The same for cycles. One wake-up a second takes more. */
#define TRICKLE_PER_NS 2e-6

/* The widest cores retire 16 operations a cycle, and an operation can be two instructions. */
#define IMPOSSIBLE_IPC 32

/* Where an event is counted. */
struct event_slot {
	size_t group; /* NAME_NONE if the plan lacks the event. */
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

/* Derives a task's quantities on one core type from its readings of that type's groups. */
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

/* A user's event that needs no counter, and so has no core type and no group leader. */
struct software_event {
	size_t quantity, group, slot;
	const struct event *event;
};

struct normalizer {
	const struct metrics *metrics;
	const struct plan *plan;
	size_t quantity_count;
	struct arena arena;
	struct scaler scalers[MACHINE_MAX_CORE_TYPES];
	struct software_event software[MAX_USER_EVENTS];
	size_t software_count;
	/* The quantities of a task without readings, indexed by the reason. QUALITY_MEASURED is for
	 * a task that slept: its quantities are 0 wherever the plan has their events. */
	struct value *uncounted[QUALITIES];
	/* Scratch space. */
	struct value *part;
	struct sum *sums;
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

static bool holds_all(const struct scaler *scaler, size_t group, const struct formula_use *uses)
{
	for (const struct formula_use *use = uses; use; use = use->next)
		if (!use->fallback && slot_in(scaler, group, use->name).group == NAME_NONE)
			return false;
	return true;
}

/* Whether the group runs when only the quantity's set is demanded. */
static bool serves(const struct scaler *scaler, size_t group, size_t quantity)
{
	return scaler->plan->groups[group].set == scaler->catalog->quantities[quantity].set;
}

/* Counts taken together make exact ratios, so one group is better than several. */
static size_t best_group(const struct scaler *scaler, size_t quantity,
			 const struct formula_use *uses)
{
	if (!holds_all(scaler, scaler->always_on, uses))
		for (size_t group = 0; group < scaler->plan->group_count; group++)
			if (serves(scaler, group, quantity) && holds_all(scaler, group, uses))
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

static void scaler_init(struct scaler *scaler, struct arena *arena, const struct metrics *metrics,
			const struct plan *plan, unsigned core_type)
{
	const size_t events = metrics->cpus[core_type].event_names.count;
	const struct formula *const *missing =
		cpu_missing_events(&metrics->cpus[core_type], plan, core_type, arena);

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
		const struct formula_use *uses =
			formula_uses(arena, scaler->cpu->quantities[quantity]);
		const size_t best = best_group(
			scaler, quantity,
			formula_uses(arena, formula_fold(arena, scaler->cpu->quantities[quantity],
							 missing)));

		scaler->slots[quantity] = arena_alloc(arena, events * sizeof(struct event_slot));
		for (const struct formula_use *use = uses; use; use = use->next)
			scaler->slots[quantity][use->name] =
				find_slot(scaler, quantity, best, use->name);
	}
}

static struct value nominal_count(void *context, size_t event)
{
	const struct quantity_inputs *inputs = context;

	return (struct value){ 1, inputs->scaler->slots[inputs->quantity][event].absence };
}

/* Returns QUALITY_MEASURED if the plan has the quantity's events on some core type, and otherwise
 * the reason that it does not. */
static enum quality availability(const struct normalizer *normalizer, size_t quantity)
{
	enum quality best = QUALITY_UNSUPPORTED;

	for (unsigned i = 0; i < normalizer->metrics->machine.core_type_count; i++) {
		struct quantity_inputs inputs = { &normalizer->scalers[i], quantity };
		const struct formula *formula = inputs.scaler->cpu->quantities[quantity];
		const enum quality quality = formula_eval(formula, nominal_count, &inputs).quality;

		best = quality < best ? quality : best;
	}
	return best <= QUALITY_TOO_FEW ? QUALITY_MEASURED : best;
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

	if (value_known(count) &&
	    totals->counts[place.slot] <
		    (event == LEADER_INSTRUCTIONS ? TRICKLE_IPC : TRICKLE_SHARE) *
			    totals->cycles_seen &&
	    scaler->cpu->events[event].must_count && totals->cycles_seen >= scaler->min_cycles)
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
	if (totals->cycles_seen < TRICKLE_PER_NS * totals->running_ns &&
	    scaler->plan->kernel_mode && scaler->leaders[LEADER_CYCLES].group != NAME_NONE &&
	    totals->running_ns >= MUST_TICK_NS)
		totals->quality = QUALITY_IMPLAUSIBLE;

	const double instructions = value_or_zero(leader_count(scaler, LEADER_INSTRUCTIONS));

	if (scaler->leaders[LEADER_CYCLES].group != NAME_NONE &&
	    instructions >= scaler->min_cycles &&
	    instructions > IMPOSSIBLE_IPC * leader_count(scaler, LEADER_CYCLES).number)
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

/* Fills `quantities` and returns the totals of the always-on group. Returns NULL if the task has no
 * counts from this core type. */
static const struct group_totals *scaler_read(struct scaler *scaler, const struct task_sample *task,
					      struct value *quantities)
{
	const struct plan *plan = scaler->plan;

	if (scaler->always_on == NAME_NONE)
		return NULL;
	memset(scaler->groups, 0, plan->group_count * sizeof(*scaler->groups));
	for (size_t i = 0; i < task->reading_count; i++)
		if (task->readings[i].group < plan->group_count)
			add_reading(scaler, &task->readings[i]);
	if (scaler->groups[scaler->always_on].enabled_ns == 0)
		return NULL;
	scale_always_on(scaler);
	for (size_t group = 0; group < plan->group_count; group++)
		if (plan->groups[group].core_type == scaler->core_type &&
		    group_is_multiplexed(&plan->groups[group]))
			scale_by_leader(scaler, group);
	derive_quantities(scaler, quantities);
	return &scaler->groups[scaler->always_on];
}

static struct value *quantities_new(const struct normalizer *normalizer, struct arena *arena)
{
	return arena_alloc(arena, normalizer->quantity_count * sizeof(struct value));
}

static void find_software_events(struct normalizer *normalizer)
{
	const struct catalog *catalog = normalizer->metrics->catalog;
	const struct plan *plan = normalizer->plan;

	for (size_t i = 0; i < normalizer->quantity_count; i++) {
		const struct user_event *user =
			catalog_user_event(catalog, catalog->quantities[i].user_event);
		size_t slot;
		const struct group_plan *group =
			user ? plan_find_event(plan, user->event.name, &slot) : NULL;

		if (group && group->software)
			normalizer->software[normalizer->software_count++] =
				(struct software_event){ i, (size_t)(group - plan->groups), slot,
							 &group->events[slot] };
	}
}

struct normalizer *normalizer_new(const struct metrics *metrics, const struct plan *plan)
{
	struct normalizer *normalizer = xcalloc(1, sizeof(*normalizer));

	normalizer->metrics = metrics;
	normalizer->plan = plan_retain(plan);
	normalizer->quantity_count = metrics_quantity_count(metrics);
	normalizer->part = quantities_new(normalizer, &normalizer->arena);
	normalizer->sums = arena_alloc(&normalizer->arena,
				       normalizer->quantity_count * sizeof(*normalizer->sums));
	for (unsigned i = 0; i < metrics->machine.core_type_count; i++)
		scaler_init(&normalizer->scalers[i], &normalizer->arena, metrics, plan, i);
	find_software_events(normalizer);
	for (enum quality reason = 0; reason < QUALITIES; reason++) {
		normalizer->uncounted[reason] = quantities_new(normalizer, &normalizer->arena);
		for (size_t i = 0; i < normalizer->quantity_count; i++)
			normalizer->uncounted[reason][i].quality =
				quality_worst(reason, availability(normalizer, i));
	}
	return normalizer;
}

void normalizer_free(struct normalizer *normalizer)
{
	if (!normalizer)
		return;
	plan_release(normalizer->plan);
	arena_free(&normalizer->arena);
	free(normalizer);
}

static enum quality why_uncounted(struct value cpu, struct value covered)
{
	if (!value_known(covered))
		return covered.quality;
	/* It ran, but only before it had counters. */
	if (value_known(cpu) && covered.number < WHOLE_SHARE * cpu.number)
		return QUALITY_PENDING;
	return QUALITY_MEASURED;
}

static struct counts read_hardware(struct normalizer *normalizer, const struct task_sample *task,
				   double seconds, struct arena *arena)
{
	const struct catalog *catalog = normalizer->metrics->catalog;
	const struct value cpu = task->figures[FIGURE_CPU_SECONDS];
	const struct value covered = task->figures[FIGURE_COVERED_SECONDS];
	double enabled_seconds = 0, running_seconds = 0;
	struct counts counts = {
		.figures = task->figures,
		.attributes = task->attributes,
		.quantities = normalizer->uncounted[why_uncounted(cpu, covered)],
		.measured_seconds = covered,
		.seconds = seconds,
		.kernel_mode = normalizer->plan->kernel_mode,
	};

	if (task->reading_count == 0)
		return counts;
	memset(normalizer->sums, 0, normalizer->quantity_count * sizeof(*normalizer->sums));
	for (unsigned i = 0; i < normalizer->metrics->machine.core_type_count; i++) {
		const struct group_totals *totals =
			scaler_read(&normalizer->scalers[i], task, normalizer->part);

		if (!totals)
			continue;
		sum_add_quantities(normalizer->sums, catalog, normalizer->part,
				   totals->enabled_ns / 1e9);
		enabled_seconds += totals->enabled_ns / 1e9;
		running_seconds += totals->running_ns / 1e9;
	}
	if (enabled_seconds == 0)
		return counts;

	struct value *quantities = quantities_new(normalizer, arena);
	const double covered_seconds =
		value_or_zero(covered) > 0 ? covered.number : enabled_seconds;

	/* A task does much the same on each core type, so one may stand for another. */
	sum_quantities(normalizer->sums, catalog, MIN_KNOWN_SHARE, quantities);
	if (value_known(cpu) && covered_seconds < WHOLE_SHARE * cpu.number) {
		for (size_t i = 0; i < normalizer->quantity_count; i++) {
			quantities[i].number *= cpu.number / covered_seconds;
			quantities[i].quality =
				quality_worst(quantities[i].quality, QUALITY_SCALED);
		}
	}
	counts.quantities = quantities;
	counts.measured_seconds =
		value_measured(covered_seconds * running_seconds / enabled_seconds);
	return counts;
}

/* A sum of exited tasks had no counters, but its figures give the most common of these events. */
static struct value of_exited_tasks(const struct event *event, const struct value *figures)
{
	const struct value cpu = figures[FIGURE_CPU_SECONDS];

	switch (event->type == PERF_TYPE_SOFTWARE ? event->config : PERF_COUNT_SW_MAX) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		return (struct value){ cpu.number * 1e9, cpu.quality };
	case PERF_COUNT_SW_PAGE_FAULTS:
		return figures[FIGURE_FAULTS];
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		return figures[FIGURE_SWITCHES];
	default:
		return value_absent(QUALITY_UNSUPPORTED);
	}
}

static struct value software_count(const struct software_event *event,
				   const struct task_sample *task)
{
	double count = 0, enabled_ns = 0, running_ns = 0;

	for (size_t i = 0; i < task->reading_count; i++) {
		const struct reading *reading = &task->readings[i];

		if (reading->group != event->group)
			continue;
		count += (double)reading->counts[event->slot];
		enabled_ns += (double)reading->enabled_ns;
		running_ns += (double)reading->running_ns;
	}
	if (running_ns == 0)
		return value_absent(quality_worst(task->figures[FIGURE_COVERED_SECONDS].quality,
						  QUALITY_PENDING));
	if (running_ns >= WHOLE_SHARE * enabled_ns)
		return value_measured(count);
	return (struct value){ count * enabled_ns / running_ns, QUALITY_SCALED };
}

struct counts normalizer_read(struct normalizer *normalizer, const struct task_sample *task,
			      double seconds, struct arena *arena)
{
	struct counts counts = read_hardware(normalizer, task, seconds, arena);

	if (normalizer->software_count > 0 && (task->ran || task->reading_count > 0)) {
		struct value *quantities = arena_copy(
			arena, counts.quantities, normalizer->quantity_count * sizeof(*quantities));

		for (size_t i = 0; i < normalizer->software_count; i++) {
			const struct software_event *event = &normalizer->software[i];

			quantities[event->quantity] =
				task->summed ? of_exited_tasks(event->event, task->figures)
					     : software_count(event, task);
		}
		counts.quantities = quantities;
	}
	return counts;
}
