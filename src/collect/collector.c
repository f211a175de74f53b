/* Runs the steps of a refresh in order, and owns the state that they keep. */
#include "collector.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "estimates/estimates.h"
#include "gauges.h"
#include "profiling.h"
#include "snapshot_builder.h"
#include "stalltop/model/user_event.h"
#include "stalltop/perf/guests.h"
#include "system.h"
#include "task_software.h"

struct collector {
	struct counter_placement placement;
	struct process_table table;
	struct system_watch system;
	struct cgroup_list cgroup_ids;
	struct gauges gauges;
	uint64_t gauged_ns;
	struct profiling profiling;
	struct estimates *estimates;
	struct lookups lookups;
	struct workers *software_workers;
	struct refresh refresh;
};

struct collector *collector_new(const struct collect_options *options, const struct demand *demand,
				struct error *err)
{
	struct collector *collector = xcalloc(1, sizeof(*collector));

	collector->refresh =
		(struct refresh){ &collector->table, demand, .spec = &collector->placement.spec };
	system_watch_init(&collector->system);
	collector->gauges.workers = workers_new();
	collector->software_workers = workers_new();
	collector->lookups = (struct lookups){ workers_new(), workers_new(), NULL };
	collector->table = (struct process_table){ .scanner = scanner_new(err),
						   .launched = options->launched };
	if (!collector->table.scanner ||
	    counter_placement_init(&collector->placement, options, &collector->refresh, err) < 0) {
		collector_free(collector);
		return NULL;
	}

	const size_t descriptors = collector->placement.timer_descriptors / 2;

	profiling_init(&collector->profiling, options, descriptors);
	collector->estimates = estimates_new(options, &collector->refresh, descriptors);
	return collector;
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	gauges_free(&collector->gauges);
	profiling_free(&collector->profiling);
	estimates_free(collector->estimates);
	cgroup_list_clear(&collector->cgroup_ids);
	system_watch_forget_cpus(&collector->system);
	process_table_free(&collector->table);
	lookups_free(&collector->lookups);
	workers_free(collector->software_workers);
	counter_placement_release(&collector->placement);
	free(collector);
}

/* Adds a note on the user's events that the plan lacks: with `for_kernel_mode`, on those that need
 * kernel mode, and otherwise on the rest. */
static void note_missing_events(const struct plan_request *request, struct snapshot *snapshot,
				bool for_kernel_mode)
{
	const struct plan *plan = snapshot->plan;
	const char *labels = "";
	size_t count = 0;

	for (size_t i = 0, slot; request->events && i < request->cpu_events->user_event_count;
	     i++) {
		const struct user_event *user = &request->cpu_events->user_events[i];

		if (!(request->events >> i & 1) || plan_find_event(plan, user->event.name, &slot))
			continue;

		const bool denied = plan_absence(plan, 0, user->event.name) == QUALITY_DENIED;

		if ((denied && !plan->kernel_mode) == for_kernel_mode)
			labels = arena_printf(&snapshot->arena, "%s%s%s", labels,
					      count++ ? ", " : "", user->label);
	}

	const char *plural = count > 1 ? "s" : "";

	if (count > 0 && for_kernel_mode)
		snapshot_add_note(snapshot, "events_need_kernel_mode",
				  "The event%s %s %s counted only with kernel mode.", plural,
				  labels, count > 1 ? "are" : "is");
	else if (count > 0)
		snapshot_add_note(snapshot, "events_unsupported",
				  "The event%s %s cannot be counted here.", plural, labels);
}

static void note_switch_cost(const struct snapshot_builder *builder)
{
	struct snapshot *snapshot = builder->refresh->snapshot;
	const struct value cost = snapshot->cost.switch_seconds;
	const double tax_pct = 100 * cost.number * builder->most_taxed_switches_per_cpu_s;

	if (!value_known(cost))
		return;
	if (tax_pct >= 1)
		snapshot_add_note(snapshot, "switch_tax",
				  "Counting takes about %.0f%% of the CPU time of %s: %.1f us at "
				  "each context switch.",
				  fmin(tax_pct, 100), builder->most_taxed, 1e6 * cost.number);
	if (builder->part_time > 0)
		snapshot_add_note(
			snapshot, "counted_part_time",
			"Tasks that switch often are counted only briefly, as counters "
			"add %.1f us to a switch. -p PID and the details count all the time.",
			1e6 * cost.number);
}

static void add_notes(const struct snapshot_builder *builder)
{
	const struct counter_placement *placement = builder->placement;
	struct snapshot *snapshot = builder->refresh->snapshot;

	if (placement->kernel_mode_refused)
		snapshot_add_note(snapshot, "kernel_mode_denied",
				  "Counting kernel mode is denied: see stalltop doctor.");
	if (builder->not_scheduled > 0)
		snapshot_add_note(snapshot, "pmu_busy",
				  "Another program holds the hardware counters.");
	if (builder->without_descriptors > 0)
		snapshot_add_note(
			snapshot, "descriptor_limit",
			"%u of the running tasks %s uncounted for lack of file descriptors: "
			"raise ulimit -n.",
			builder->without_descriptors,
			builder->without_descriptors == 1 ? "goes" : "go");
	if (placement->percpu.refusal == QUALITY_DENIED)
		snapshot_add_note(snapshot, "cpu_counters_denied",
				  "Counting whole CPUs is denied: see stalltop doctor.");
	else if (builder->denied > 0)
		snapshot_add_note(
			snapshot, "task_counters_denied",
			"Counters are denied for %u of the running tasks: see stalltop doctor.",
			builder->denied);
	if (builder->guests > 0)
		snapshot_add_note(snapshot, "guests_excluded",
				  "Virtual machines have no hardware counts: %s.",
				  builder->guests_left_out);
	if (placement->bpf_counts.dropped > 0)
		snapshot_add_note(snapshot, "bpf_map_full",
				  "More than %d tasks ran, and %u time slices went uncounted: "
				  "shorten the interval.",
				  CHARGE_MAX_ENTRIES, placement->bpf_counts.dropped);
	note_missing_events(&placement->request, snapshot, true);
	note_missing_events(&placement->request, snapshot, false);
	note_switch_cost(builder);
}

static struct machine_load load_of(const struct collector *collector,
				   const struct snapshot *snapshot)
{
	const struct value switches = delta_counter_value(&collector->system.switches, 1);
	const double seconds = ns_to_seconds(snapshot->interval_ns);
	double lasting_seconds = 0, most_switches = 0;

	if (!value_known(switches))
		return (struct machine_load){ 0 };
	for (size_t i = 0; i < snapshot->task_count; i++) {
		const struct task_sample *task = &snapshot->tasks[i];
		const double cpu_seconds = value_or_zero(task->figures[FIGURE_CPU_SECONDS]);

		lasting_seconds += task->summed ? 0 : cpu_seconds;
		if (task_is_worth_sparing(task, snapshot))
			most_switches =
				fmax(most_switches,
				     value_or_zero(task->figures[FIGURE_SWITCHES]) / cpu_seconds);
	}

	const double busy_seconds = value_or_zero(snapshot->system.busy_seconds);

	return (struct machine_load){
		.seconds = seconds,
		.busy_seconds = busy_seconds,
		.unseen_seconds = fmax(busy_seconds - lasting_seconds, 0),
		.switches = switches.number,
		.forks = value_or_zero(delta_counter_value(&collector->system.forks, 1)),
		.most_switches_per_cpu_s = most_switches,
		.processes = snapshot->system.process_count,
		.bpf_switch_seconds = engine_bpf_switch_seconds(&collector->placement.budget.cost),
		.hardware = snapshot->plan->counters == COUNTERS_HARDWARE,
	};
}

/* Clears each task's interval that is close to the snapshot's, which keeps recordings small. */
static void drop_usual_intervals(struct snapshot *snapshot)
{
	const uint64_t usual_ns = snapshot->interval_ns;
	const uint64_t tolerance_ns = interval_tolerance_ns(usual_ns);

	for (size_t i = 0; i < snapshot->task_count; i++) {
		struct task_sample *task = &snapshot->tasks[i];

		if (!task->ran || (task->interval_ns + tolerance_ns >= usual_ns &&
				   task->interval_ns <= usual_ns + tolerance_ns))
			task->interval_ns = 0;
	}
}

/* Counters on CPUs stay there through a switch, so only BPF's reads add to it. */
static struct value switch_seconds(const struct counter_placement *placement)
{
	const struct switch_cost *cost = &placement->budget.cost;

	if (placement->bpf)
		return (struct value){ engine_bpf_switch_seconds(cost),
				       quality_worst(cost->quality, QUALITY_ESTIMATED) };
	return (struct value){ placement->on_cpus ? 0 : cost->always_on_ns / NS_PER_S,
			       cost->quality };
}

/* Reads everything that is counted over the interval. No step waits, which would distort rates. */
static void read_counts(struct collector *collector, const struct refresh *refresh)
{
	struct snapshot *snapshot = refresh->snapshot;
	struct counter_placement *placement = &collector->placement;
	struct snapshot_builder builder = { refresh, .placement = placement,
					    .guests_left_out = guests_left_out(placement->plan) };

	counter_placement_end_interval(placement);
	process_table_scan(refresh, placement->bpf ? &placement->bpf_counts : NULL);
	gauges_tick(&collector->gauges);
	snapshot_builder_add_tasks(&builder);
	snapshot_builder_add_exited(&builder, &collector->cgroup_ids);
	if (refresh->demand->cpus)
		system_watch_sample_cpus(&collector->system, snapshot, &placement->percpu,
					 placement->options.machine);
	else
		system_watch_forget_cpus(&collector->system);

	placement->starved = builder.not_scheduled > 0;
	snapshot->cost.switch_seconds = switch_seconds(placement);
	snapshot->cost.instrumented_switches =
		placement->on_cpus ? delta_counter_value(&collector->system.switches, 1)
				   : value_measured(builder.instrumented_switches);
	add_notes(&builder);
}

static int busiest_first(const void *a, const void *b)
{
	const struct task_sample *first = a, *second = b;

	return COMPARE(value_or_zero(second->figures[FIGURE_CPU_SECONDS]),
		       value_or_zero(first->figures[FIGURE_CPU_SECONDS]));
}

struct snapshot *collector_sample(struct collector *collector)
{
	/* The scan may drop the parent by which a child that has just exited is known. */
	estimates_tick(collector->estimates);

	struct refresh *refresh = &collector->refresh;
	struct snapshot *snapshot = snapshot_new(collector->placement.plan);
	const uint64_t now_ns = system_watch_read(&collector->system);

	snapshot->wall_time_ns = clock_read_ns(CLOCK_REALTIME);
	snapshot->interval_ns = refresh->interval_ns = now_ns - refresh->now_ns;
	snapshot->engine = collector->placement.bpf ? ENGINE_BPF : ENGINE_TASK;
	snapshot->threads = refresh->demand->threads;
	snapshot->cgroups = refresh->demand->cgroups;
	snapshot->idle = refresh->demand->idle;
	refresh->now_ns = now_ns;
	refresh->snapshot = snapshot;

	read_counts(collector, refresh);
	estimates_follow_scan(collector->estimates);
	drop_usual_intervals(snapshot);
	ARRAY_SORT(snapshot->tasks, snapshot->task_count, busiest_first);

	const struct process *self = process_table_find(refresh->table, getpid());

	snapshot->cost.resident_bytes = self ? self->identity.figures[FIGURE_RESIDENT_BYTES]
					     : value_absent(QUALITY_PENDING);
	snapshot->system.process_count = pid_scan_count_living(&refresh->table->scan);
	system_watch_sample(&collector->system, snapshot);
	collector->placement.load = load_of(collector, snapshot);

	/* These steps may wait for workers. None adds or moves a task. The command lines come
	 * first because the filter, which the others apply, can match on them. */
	lookups_add(&collector->lookups, refresh);
	task_software_add(collector->software_workers, refresh);
	gauges_add(&collector->gauges, refresh);
	profiling_add(&collector->profiling, refresh);
	estimates_add(collector->estimates);
	task_software_add_gc_time(refresh);
	return snapshot;
}

void collector_adjust(struct collector *collector)
{
	struct counter_placement *placement = &collector->placement;
	const struct machine_load *load = &placement->load;

	counter_placement_adjust(placement);
	/* Tasks that are named by ID are counted whatever it costs. */
	if (!placement->on_cpus && load->seconds > 0 &&
	    collector->refresh.demand->filter.pid_count == 0)
		switch_budget_begin_interval(&placement->budget, collector->system.switches.total,
					     load->switches / load->seconds);
	gauges_begin(&collector->gauges, &collector->refresh);
}

void collector_enforce(struct collector *collector)
{
	counter_placement_enforce(&collector->placement);
}

uint64_t collector_enforce_ns(const struct collector *collector)
{
	return counter_placement_enforce_ns(&collector->placement);
}

uint64_t collector_next_tick_ns(const struct collector *collector, const struct demand *demand,
				uint64_t ticked_ns)
{
	/* NOLINTNEXTLINE(misc-redundant-expression): the two are equal only by choice. */
	_Static_assert(PEAK_TICK_NS <= SAMPLER_POLL_MS * NS_PER_MS, "one tick serves both");

	const bool regular = demand->inspected.pid || demand->inspected_program ||
			     collector->gauges.peak_count > 0;

	return clock_earlier(regular ? ticked_ns + PEAK_TICK_NS : 0,
			     clock_earlier(collector->profiling.timers.next_ns,
					   estimates_next_tick_ns(collector->estimates)));
}

void collector_tick(struct collector *collector)
{
	const uint64_t now_ns = clock_now_ns();

	/* Timers are paused and resumed by ticks in between, which are too close for the peaks. */
	if (now_ns - collector->gauged_ns > PEAK_TICK_NS * 3 / 4) {
		collector->gauged_ns = now_ns;
		gauges_tick(&collector->gauges);
	}
	profiling_tick(&collector->profiling, &collector->refresh);
	estimates_tick(collector->estimates);
}

void collector_drill_down(struct collector *collector)
{
	if (collector->placement.plan->counters == COUNTERS_HARDWARE)
		counter_placement_drill_down(&collector->placement);
	if (estimates_are_made(collector->estimates) &&
	    !system_watch_is_quiet(&collector->system, clock_now_ns() - collector->refresh.now_ns))
		estimates_catch_up(collector->estimates);
}

bool collector_can_drill_down(const struct collector *collector)
{
	return collector->placement.plan->counters == COUNTERS_HARDWARE ||
	       estimates_are_made(collector->estimates);
}
