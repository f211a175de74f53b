#include "collector.h"

#include <math.h>
#include <stdlib.h>

#include "commands.h"
#include "counter_placement.h"
#include "cpus.h"
#include "exited_tasks.h"
#include "functions.h"
#include "gauges.h"
#include "snapshot_builder.h"
#include "stalltop/base/clock.h"
#include "stalltop/collect/estimates.h"
#include "stalltop/model/user_event.h"
#include "system.h"
#include "users.h"

struct monitor {
	struct planning planning;
	struct counting counting;
	struct census census;
	struct system_watch system;
	struct cpu_watch cpus;
	struct departed departed;
	struct circumstances circumstances;
	struct estimates estimates;
	struct functions functions;
	struct users users;
	struct workers *command_workers;
	/* What the last interval showed. */
	bool starved;
	struct workload workload;
};

struct monitor *monitor_new(const struct collect_options *options, const struct demand *demand,
			    struct error *err)
{
	struct monitor *monitor = xcalloc(1, sizeof(*monitor));

	system_watch_init(&monitor->system);
	circumstances_init(&monitor->circumstances);
	users_init(&monitor->users);
	monitor->command_workers = workers_new();
	functions_init(&monitor->functions, options);
	estimates_init(&monitor->estimates, options->machine, options->estimates);
	if (census_init(&monitor->census, options->launched, err) < 0 ||
	    planning_init(&monitor->planning, options, demand, err) < 0 ||
	    counting_init(&monitor->counting, options, &monitor->planning, err) < 0) {
		monitor_free(monitor);
		return NULL;
	}
	return monitor;
}

void monitor_free(struct monitor *monitor)
{
	if (!monitor)
		return;
	counting_release(&monitor->counting, monitor->planning.plan);
	circumstances_free(&monitor->circumstances);
	functions_free(&monitor->functions);
	estimates_free(&monitor->estimates);
	departed_free(&monitor->departed);
	cpu_watch_free(&monitor->cpus);
	census_free(&monitor->census);
	users_free(&monitor->users);
	workers_free(monitor->command_workers);
	planning_release(&monitor->planning);
	free(monitor);
}

/* Names those that lack only kernel mode, or else the others. */
static void note_missing_events(const struct plan_request *request, struct snapshot *snapshot,
				bool for_kernel_mode)
{
	const struct plan *plan = snapshot->plan;
	char *labels;
	size_t length, count = 0;
	FILE *out = xopen_memstream(&labels, &length);

	for (size_t i = 0, slot; request->events && i < request->menu->user_event_count; i++) {
		const struct user_event *user = &request->menu->user_events[i];

		if (!(request->events >> i & 1) || plan_find_event(plan, user->event.name, &slot))
			continue;

		const bool denied = plan_absence(plan, 0, user->event.name) == QUALITY_DENIED;

		if ((denied && !plan->kernel_mode) == for_kernel_mode)
			fprintf(out, "%s%s", count++ ? ", " : "", user->label);
	}
	fclose(out);

	const char *plural = count > 1 ? "s" : "";

	if (count > 0 && for_kernel_mode)
		snapshot_add_note(snapshot, "The event%s %s %s counted only with kernel mode.",
				  plural, labels, count > 1 ? "are" : "is");
	else if (count > 0)
		snapshot_add_note(snapshot, "The event%s %s cannot be counted here.", plural,
				  labels);
	free(labels);
}

static void add_notes(const struct monitor *monitor, const struct report *report)
{
	struct snapshot *snapshot = report->snapshot;

	if (monitor->planning.kernel_mode_refused)
		snapshot_add_note(snapshot, "Counting kernel mode is denied: see stalltop doctor.");
	if (report->not_scheduled > 0)
		snapshot_add_note(snapshot, "Another program holds the hardware counters.");
	if (report->without_descriptors > 0)
		snapshot_add_note(
			snapshot,
			"%u of the running tasks %s uncounted for lack of file descriptors: "
			"raise ulimit -n.",
			report->without_descriptors,
			report->without_descriptors == 1 ? "goes" : "go");
	if (monitor->counting.percpu.refusal == QUALITY_DENIED)
		snapshot_add_note(snapshot, "Counting whole CPUs is denied: see stalltop doctor.");
	else if (report->denied > 0)
		snapshot_add_note(
			snapshot,
			"Counters are denied for %u of the running tasks: see stalltop doctor.",
			report->denied);
	if (monitor->counting.ledger.dropped > 0)
		snapshot_add_note(snapshot,
				  "More than %d tasks ran, and %u time slices went uncounted: "
				  "shorten the interval.",
				  CHARGE_MAX_ENTRIES, monitor->counting.ledger.dropped);
	note_missing_events(&monitor->planning.request, snapshot, true);
	note_missing_events(&monitor->planning.request, snapshot, false);
}

static struct workload workload_of(const struct monitor *monitor, const struct snapshot *snapshot)
{
	const struct value switches = odometer_value(&monitor->system.switches, 1);
	double lasting_seconds = 0;

	if (!value_known(switches))
		return (struct workload){ 0 };
	for (size_t i = 0; i < snapshot->task_count; i++)
		if (!snapshot->tasks[i].summed)
			lasting_seconds +=
				value_or_zero(snapshot->tasks[i].figures[FIGURE_CPU_SECONDS]);

	const double busy_seconds = value_or_zero(snapshot->system.busy_seconds);

	return (struct workload){
		.seconds = ns_to_seconds(snapshot->interval_ns),
		.busy_seconds = busy_seconds,
		.unseen_seconds = fmax(busy_seconds - lasting_seconds, 0),
		.switches = switches.number,
		.forks = value_or_zero(odometer_value(&monitor->system.forks, 1)),
		.processes = snapshot->system.process_count,
		.hardware = snapshot->plan->counters == COUNTERS_HARDWARE,
	};
}

/* Most tasks are read at the same point of every scan, and so cost a recording no more bytes. */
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

struct snapshot *monitor_sample(struct monitor *monitor, const struct demand *demand)
{
	struct counting *counting = &monitor->counting;
	struct census *census = &monitor->census;
	const struct meter_kit *kit = &monitor->planning.kit;
	struct snapshot *snapshot = snapshot_new(kit->plan);
	const uint64_t now_ns = system_watch_read(&monitor->system, census->scanner);
	struct report report = {
		.snapshot = snapshot,
		.census = census,
		.demand = demand,
		.kit = kit,
		.closeups = &counting->closeups,
		.ledger = counting->tracer ? &counting->ledger : NULL,
		.software_kit = counting->tracer && counting->on_cpus && kit->software_count > 0
					? &monitor->planning.software_kit
					: NULL,
	};

	snapshot->wall_time_ns = clock_read_ns(CLOCK_REALTIME);
	snapshot->engine = counting->tracer ? ENGINE_BPF : ENGINE_TASK;
	snapshot->threads = demand->threads;
	snapshot->cgroups = demand->cgroups;

	counting_end_interval(counting, kit->plan, demand);
	census_scan(census, demand, report.ledger, now_ns);
	snapshot->interval_ns = census->interval_ns;
	bursts_tick(&monitor->circumstances.bursts);
	report_tasks(&report);
	departed_report(&monitor->departed, snapshot, &counting->ledger, census, demand);
	drop_usual_intervals(snapshot);
	if (demand->cpus)
		cpu_watch_sample(&monitor->cpus, snapshot, &counting->percpu, kit->machine);
	else
		cpu_watch_free(&monitor->cpus);

	add_notes(monitor, &report);
	system_watch_sample(&monitor->system, census, snapshot);
	snapshot->cost.taxed_switches = counting->on_cpus
						? odometer_value(&monitor->system.switches, 1)
						: value_measured(report.taxed_switches);
	/* All counts have been read by now, so waiting for the workers distorts none. */
	commands_add(monitor->command_workers, snapshot, census, demand);
	users_add(&monitor->users, snapshot, &demand->filter, census->now_ns);
	circumstances_add(&monitor->circumstances, snapshot, census, demand);
	functions_add(&monitor->functions, snapshot, census, demand);
	estimates_add(&monitor->estimates, snapshot, census, demand);
	monitor->starved = report.not_scheduled > 0;
	monitor->workload = workload_of(monitor, snapshot);
	return snapshot;
}

void monitor_adjust(struct monitor *monitor, const struct demand *demand)
{
	struct planning *planning = &monitor->planning;
	struct counting *counting = &monitor->counting;

	if (planning_is_due(planning, demand, monitor->starved)) {
		counting_stand_back(counting, &monitor->census, planning->plan, false);

		const struct plan *plan = planning_review(planning, demand);

		if (plan) {
			counting_stand_back(counting, &monitor->census, planning->plan, true);
			planning_adopt(planning, plan);
		}
	}
	counting_choose(counting, planning, demand, &monitor->workload);
	counting_place(counting, &monitor->census, planning, demand);
	bursts_begin(&monitor->circumstances.bursts, &monitor->census, demand);
}

uint64_t monitor_tick_ns(const struct monitor *monitor, const struct demand *demand)
{
	/* NOLINTNEXTLINE(misc-redundant-expression): the two are equal only by choice. */
	_Static_assert(BURST_TICK_NS <= PROFILER_DRAIN_MS * NS_PER_MS, "one tick serves both");

	if (demand->inspected.pid)
		return BURST_TICK_NS;
	return monitor->circumstances.bursts.count > 0 ? BURST_TICK_NS : 0;
}

void monitor_tick(struct monitor *monitor, const struct demand *demand)
{
	bursts_tick(&monitor->circumstances.bursts);
	functions_tick(&monitor->functions, &monitor->census, demand, monitor->planning.plan);
}

void monitor_look_closer(struct monitor *monitor, const struct demand *demand)
{
	const struct plan *plan = monitor->planning.plan;

	if (plan->counters == COUNTERS_HARDWARE)
		counting_look_closer(&monitor->counting, &monitor->census, &monitor->planning,
				     demand);
	else if (!system_watch_is_quiet(&monitor->system, &monitor->census))
		estimates_catch_newcomers(&monitor->estimates, &monitor->census, demand, plan);
}

bool monitor_can_look_closer(const struct monitor *monitor)
{
	const struct plan *plan = monitor->planning.plan;

	return plan->counters == COUNTERS_HARDWARE || estimates_apply(&monitor->estimates, plan);
}
