/* Runs the steps of a refresh in order, and owns the state that they keep. */
#include "collector.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands.h"
#include "counter_placement.h"
#include "cpus.h"
#include "estimates.h"
#include "exited_tasks.h"
#include "functions.h"
#include "gauges.h"
#include "snapshot_builder.h"
#include "stalltop/base/clock.h"
#include "stalltop/model/user_event.h"
#include "system.h"
#include "users.h"

struct collector {
	struct replanner replanner;
	struct counter_placement placement;
	struct process_table table;
	struct system_watch system;
	struct cpu_watch cpus;
	struct exited_tasks exited;
	struct gauges gauges;
	struct estimates estimates;
	struct functions functions;
	struct users users;
	struct workers *command_workers;
	/* When the last interval ended, and what it showed. */
	uint64_t now_ns;
	bool starved; /* An always-on group was never scheduled. */
	struct machine_load load;
};

struct collector *collector_new(const struct collect_options *options, const struct demand *demand,
				struct error *err)
{
	struct collector *collector = xcalloc(1, sizeof(*collector));

	system_watch_init(&collector->system);
	gauges_init(&collector->gauges);
	users_init(&collector->users);
	collector->command_workers = workers_new();
	estimates_init(&collector->estimates, options->machine, options->estimates);
	functions_init(&collector->functions, &collector->estimates, options);
	if (process_table_init(&collector->table, options->launched, err) < 0 ||
	    replanner_init(&collector->replanner, options, demand, err) < 0 ||
	    counter_placement_init(&collector->placement, options, &collector->replanner, err) <
		    0) {
		collector_free(collector);
		return NULL;
	}
	return collector;
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	counter_placement_release(&collector->placement);
	gauges_free(&collector->gauges);
	functions_free(&collector->functions);
	estimates_free(&collector->estimates);
	exited_tasks_free(&collector->exited);
	cpu_watch_free(&collector->cpus);
	process_table_free(&collector->table);
	users_free(&collector->users);
	workers_free(collector->command_workers);
	replanner_release(&collector->replanner);
	free(collector);
}

/* Names the user's events that lack only kernel mode, or else those that are missing otherwise. */
static void note_missing_events(const struct plan_request *request, struct snapshot *snapshot,
				bool for_kernel_mode)
{
	const struct plan *plan = snapshot->plan;
	char *labels;
	size_t length, count = 0;
	FILE *out = xopen_memstream(&labels, &length);

	for (size_t i = 0, slot; request->events && i < request->cpu_events->user_event_count;
	     i++) {
		const struct user_event *user = &request->cpu_events->user_events[i];

		if (!(request->events >> i & 1) || plan_find_event(plan, user->event.name, &slot))
			continue;

		const bool denied = plan_absence(plan, 0, user->event.name) == QUALITY_DENIED;

		if ((denied && !plan->kernel_mode) == for_kernel_mode)
			fprintf(out, "%s%s", count++ ? ", " : "", user->label);
	}
	fclose(out);

	const char *plural = count > 1 ? "s" : "";

	if (count > 0 && for_kernel_mode)
		snapshot_add_note(snapshot, "events_need_kernel_mode",
				  "The event%s %s %s counted only with kernel mode.", plural,
				  labels, count > 1 ? "are" : "is");
	else if (count > 0)
		snapshot_add_note(snapshot, "events_unsupported",
				  "The event%s %s cannot be counted here.", plural, labels);
	free(labels);
}

static void add_notes(const struct collector *collector, const struct snapshot_builder *builder)
{
	struct snapshot *snapshot = builder->snapshot;

	if (collector->replanner.kernel_mode_refused)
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
	if (collector->placement.percpu.refusal == QUALITY_DENIED)
		snapshot_add_note(snapshot, "cpu_counters_denied",
				  "Counting whole CPUs is denied: see stalltop doctor.");
	else if (builder->denied > 0)
		snapshot_add_note(
			snapshot, "task_counters_denied",
			"Counters are denied for %u of the running tasks: see stalltop doctor.",
			builder->denied);
	if (collector->placement.bpf_counts.dropped > 0)
		snapshot_add_note(snapshot, "bpf_map_full",
				  "More than %d tasks ran, and %u time slices went uncounted: "
				  "shorten the interval.",
				  CHARGE_MAX_ENTRIES, collector->placement.bpf_counts.dropped);
	note_missing_events(&collector->replanner.request, snapshot, true);
	note_missing_events(&collector->replanner.request, snapshot, false);
}

static struct machine_load load_of(const struct collector *collector,
				   const struct snapshot *snapshot)
{
	const struct value switches = delta_counter_value(&collector->system.switches, 1);
	double lasting_seconds = 0;

	if (!value_known(switches))
		return (struct machine_load){ 0 };
	for (size_t i = 0; i < snapshot->task_count; i++)
		if (!snapshot->tasks[i].summed)
			lasting_seconds +=
				value_or_zero(snapshot->tasks[i].figures[FIGURE_CPU_SECONDS]);

	const double busy_seconds = value_or_zero(snapshot->system.busy_seconds);

	return (struct machine_load){
		.seconds = ns_to_seconds(snapshot->interval_ns),
		.busy_seconds = busy_seconds,
		.unseen_seconds = fmax(busy_seconds - lasting_seconds, 0),
		.switches = switches.number,
		.forks = value_or_zero(delta_counter_value(&collector->system.forks, 1)),
		.processes = snapshot->system.process_count,
		.hardware = snapshot->plan->counters == COUNTERS_HARDWARE,
	};
}

/* A task whose interval is close to the snapshot's takes that, which keeps recordings small. */
static void drop_usual_intervals(struct snapshot *snapshot)
{
	const uint64_t usual_ns = snapshot->interval_ns,
		       tolerance_ns = interval_tolerance_ns(usual_ns);

	for (size_t i = 0; i < snapshot->task_count; i++) {
		struct task_sample *task = &snapshot->tasks[i];

		if (!task->ran || (task->interval_ns + tolerance_ns >= usual_ns &&
				   task->interval_ns <= usual_ns + tolerance_ns))
			task->interval_ns = 0;
	}
}

/* Reads all that is counted over the interval. Nothing here waits, as that would distort rates. */
static void read_counts(struct collector *collector, struct snapshot *snapshot,
			const struct demand *demand)
{
	struct counter_placement *placement = &collector->placement;
	struct process_table *table = &collector->table;
	const struct group_spec *spec = &collector->replanner.spec;
	struct snapshot_builder builder = {
		.snapshot = snapshot,
		.table = table,
		.demand = demand,
		.now_ns = collector->now_ns,
		.spec = spec,
		.drilldowns = &placement->drilldowns,
		.bpf_counts = placement->bpf ? &placement->bpf_counts : NULL,
		.software_spec = placement->bpf && placement->on_cpus && spec->software_count > 0
					 ? &collector->replanner.software_spec
					 : NULL,
	};

	counter_placement_end_interval(placement, demand);
	process_table_scan(table, demand, builder.bpf_counts, collector->now_ns);
	bursts_tick(&collector->gauges.bursts);
	snapshot_builder_add_tasks(&builder);
	exited_tasks_add(&collector->exited, snapshot, &placement->bpf_counts, table,
			 collector->now_ns);
	if (demand->cpus)
		cpu_watch_sample(&collector->cpus, snapshot, &placement->percpu, spec->machine);
	else
		cpu_watch_free(&collector->cpus);

	add_notes(collector, &builder);
	collector->starved = builder.not_scheduled > 0;
	snapshot->cost.instrumented_switches =
		placement->on_cpus ? delta_counter_value(&collector->system.switches, 1)
				   : value_measured(builder.instrumented_switches);
}

static int busiest_first(const void *a, const void *b)
{
	const double first =
		value_or_zero(((const struct task_sample *)a)->figures[FIGURE_CPU_SECONDS]);
	const double second =
		value_or_zero(((const struct task_sample *)b)->figures[FIGURE_CPU_SECONDS]);

	return (first < second) - (first > second);
}

struct snapshot *collector_sample(struct collector *collector, const struct demand *demand)
{
	struct process_table *table = &collector->table;
	struct snapshot *snapshot = snapshot_new(collector->replanner.plan);
	const uint64_t now_ns = system_watch_read(&collector->system);

	snapshot->wall_time_ns = clock_read_ns(CLOCK_REALTIME);
	snapshot->interval_ns = now_ns - collector->now_ns;
	snapshot->engine = collector->placement.bpf ? ENGINE_BPF : ENGINE_TASK;
	snapshot->threads = demand->threads;
	snapshot->cgroups = demand->cgroups;
	snapshot->idle = demand->idle;
	collector->now_ns = now_ns;

	read_counts(collector, snapshot, demand);
	drop_usual_intervals(snapshot);
	if (snapshot->task_count > 0)
		qsort(snapshot->tasks, snapshot->task_count, sizeof(*snapshot->tasks),
		      busiest_first);

	const struct process *self = process_table_find(table, getpid());

	snapshot->cost.resident_bytes = self ? self->identity.figures[FIGURE_RESIDENT_BYTES]
					     : value_absent(QUALITY_PENDING);
	snapshot->system.process_count = pid_scan_count_living(&table->scan);
	system_watch_sample(&collector->system, snapshot);
	collector->load = load_of(collector, snapshot);

	/* These steps may wait for workers. None adds or moves a task. The command lines come
	 * first because the filter, which the others apply, can match on them. */
	commands_add(collector->command_workers, snapshot, table, demand, now_ns);
	users_add(&collector->users, snapshot, &demand->filter, now_ns);
	gauges_add(&collector->gauges, snapshot, table, demand, now_ns);
	functions_add(&collector->functions, snapshot, table, demand);
	estimates_add(&collector->estimates, snapshot, table, demand, now_ns);
	return snapshot;
}

void collector_adjust(struct collector *collector, const struct demand *demand)
{
	counter_placement_adjust(&collector->placement, &collector->table, demand, &collector->load,
				 collector->starved, collector->now_ns);
	gauges_begin(&collector->gauges, &collector->table, demand, collector->now_ns);
}

uint64_t collector_tick_ns(const struct collector *collector, const struct demand *demand)
{
	/* NOLINTNEXTLINE(misc-redundant-expression): the two are equal only by choice. */
	_Static_assert(BURST_TICK_NS <= PROFILER_DRAIN_MS * NS_PER_MS, "one tick serves both");

	if (demand->inspected.pid)
		return BURST_TICK_NS;
	return collector->gauges.bursts.count > 0 ? BURST_TICK_NS : 0;
}

void collector_tick(struct collector *collector, const struct demand *demand)
{
	bursts_tick(&collector->gauges.bursts);
	functions_tick(&collector->functions, &collector->table, demand, collector->replanner.plan);
}

void collector_drill_down(struct collector *collector, const struct demand *demand)
{
	const struct plan *plan = collector->replanner.plan;

	if (plan->counters == COUNTERS_HARDWARE)
		counter_placement_drill_down(&collector->placement, &collector->table, demand);
	else if (!system_watch_is_quiet(&collector->system))
		estimates_catch_newcomers(&collector->estimates, &collector->table, demand, plan);
}

bool collector_can_drill_down(const struct collector *collector)
{
	const struct plan *plan = collector->replanner.plan;

	return plan->counters == COUNTERS_HARDWARE || estimates_apply(&collector->estimates, plan);
}
