#include "monitor.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "attach.h"
#include "circumstances.h"
#include "report.h"
#include "system.h"

/* An event takes 1.7 KiB of kernel memory, so this many take 54 MiB. */
#define MAX_DESCRIPTORS 32768
/* libproc2 reports no processes, and no error, when it cannot open their files. */
#define RESERVED_DESCRIPTORS 64
#define MAX_CLOSEUP_DESCRIPTORS 2048

#define FIRST_PLAN_CHECK_NS NS_PER_S
#define LAST_PLAN_CHECK_NS (16 * NS_PER_S)

struct monitor {
	struct collect_options options;
	struct perf_access access;
	enum kernel_mode kernel_mode; /* As demanded, whether or not it was granted. */
	bool kernel_mode_refused;
	const struct plan *plan;
	struct meter_kit kit;
	size_t descriptors;
	bool starved; /* In the last interval, some task's counters never got a turn. */
	uint64_t plan_checked_ns, plan_check_period_ns;
	struct census census;
	struct closeups closeups;
	struct system_watch system;
	struct circumstances circumstances;
};

static size_t raise_descriptor_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);

	const struct rlimit raised = { limit.rlim_max < MAX_DESCRIPTORS ? limit.rlim_max
									: MAX_DESCRIPTORS,
				       limit.rlim_max };

	if (raised.rlim_cur <= limit.rlim_cur || setrlimit(RLIMIT_NOFILE, &raised) == 0)
		limit = raised;

	const size_t half = limit.rlim_cur / 2;

	return limit.rlim_cur - (half < RESERVED_DESCRIPTORS ? half : RESERVED_DESCRIPTORS);
}

static struct plan_request request_for(const struct monitor *monitor)
{
	return (struct plan_request){
		.machine = monitor->options.machine,
		.menu = monitor->options.menu,
		.access = &monitor->access,
		.counters = monitor->options.counters,
		.kernel_mode = monitor->kernel_mode,
	};
}

/* The counters on this very process would compete with the trials. */
static void detach_self(struct monitor *monitor)
{
	struct process *self = census_find(&monitor->census, getpid());

	if (self)
		process_detach(self);
}

/* On failure the old plan stays. */
static int make_plan(struct monitor *monitor, struct error *err)
{
	const struct plan_request request = request_for(monitor);

	detach_self(monitor);

	const struct plan *plan = plan_build(&request, err);

	if (!plan)
		return err->code;
	for (size_t i = 0; i < monitor->census.count; i++)
		process_detach(monitor->census.processes[i]);
	closeups_free(&monitor->closeups);
	plan_release(monitor->plan);
	monitor->plan = plan;
	meter_kit_init(&monitor->kit, monitor->options.machine, plan);
	monitor->plan_checked_ns = clock_now_ns();
	monitor->plan_check_period_ns = FIRST_PLAN_CHECK_NS;
	return 0;
}

/* Other programs take counters and give them back, so a plan that suffers is tried again. */
static void review_plan(struct monitor *monitor)
{
	const struct plan_request request = request_for(monitor);
	const uint64_t now_ns = clock_now_ns();
	struct error ignored;

	if ((!monitor->starved && !plan_is_cramped(monitor->plan)) ||
	    now_ns - monitor->plan_checked_ns < monitor->plan_check_period_ns)
		return;
	monitor->plan_checked_ns = now_ns;
	if (monitor->plan_check_period_ns < LAST_PLAN_CHECK_NS)
		monitor->plan_check_period_ns *= 2;

	detach_self(monitor);
	if (!plan_still_fits(monitor->plan, &request))
		make_plan(monitor, &ignored);
}

struct monitor *monitor_new(const struct collect_options *options, const struct demand *demand,
			    struct error *err)
{
	struct monitor *monitor = xcalloc(1, sizeof(*monitor));

	monitor->options = *options;
	monitor->kernel_mode = demand->kernel_mode;
	monitor->descriptors = raise_descriptor_limit();
	system_watch_init(&monitor->system);
	perf_access_probe(&monitor->access);

	if (census_init(&monitor->census, options->launched, err) < 0 ||
	    make_plan(monitor, err) < 0) {
		monitor_free(monitor);
		return NULL;
	}
	return monitor;
}

void monitor_free(struct monitor *monitor)
{
	if (!monitor)
		return;
	closeups_free(&monitor->closeups);
	circumstances_free(&monitor->circumstances);
	census_free(&monitor->census);
	plan_release(monitor->plan);
	free(monitor);
}

static void add_notes(const struct monitor *monitor, const struct report *report)
{
	struct snapshot *snapshot = report->snapshot;

	if (monitor->kernel_mode_refused)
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
	if (report->denied > 0)
		snapshot_add_note(
			snapshot,
			"Counters are denied for %u of the running tasks: see stalltop doctor.",
			report->denied);
	if (!scanner_sees_everyone())
		snapshot_add_note(snapshot,
				  "The list is partial: /proc hides other users' processes.");
}

struct snapshot *monitor_sample(struct monitor *monitor, const struct demand *demand)
{
	struct snapshot *snapshot = snapshot_new(monitor->plan);
	struct report report = { .snapshot = snapshot,
				 .demand = demand,
				 .kit = &monitor->kit,
				 .closeups = &monitor->closeups };
	const uint64_t began_ns = monitor->census.now_ns;

	snapshot->wall_time_ns = clock_read_ns(CLOCK_REALTIME);
	snapshot->engine = ENGINE_TASK;
	snapshot->threads = demand->threads;

	census_scan(&monitor->census, demand, &monitor->kit);
	closeups_end(&monitor->closeups);
	snapshot->interval_ns = monitor->census.now_ns - began_ns;
	bursts_tick(&monitor->circumstances.bursts);
	report_tasks(&report, &monitor->census);
	add_notes(monitor, &report);
	system_watch_sample(&monitor->system, &monitor->census, snapshot);
	circumstances_add(&monitor->circumstances, snapshot, &monitor->census, demand);
	monitor->starved = report.not_scheduled > 0;
	return snapshot;
}

static size_t closeup_descriptors(const struct monitor *monitor)
{
	const size_t share = monitor_can_look_closer(monitor) ? monitor->descriptors / 4 : 0;

	return share < MAX_CLOSEUP_DESCRIPTORS ? share : MAX_CLOSEUP_DESCRIPTORS;
}

void monitor_adjust(struct monitor *monitor, const struct demand *demand)
{
	struct error ignored;

	if (demand->kernel_mode != monitor->kernel_mode) {
		monitor->kernel_mode = demand->kernel_mode;
		monitor->kernel_mode_refused = make_plan(monitor, &ignored) < 0;
	}
	review_plan(monitor);

	const struct attach_policy policy = {
		.kit = &monitor->kit,
		.descriptors = monitor->descriptors - closeup_descriptors(monitor),
		.can_inherit = monitor->access.inherit_thread,
	};

	attach_rebalance(&monitor->census, demand, &policy);
	bursts_begin(&monitor->circumstances.bursts, &monitor->census, demand);
}

uint64_t monitor_tick_ns(const struct monitor *monitor)
{
	return monitor->circumstances.bursts.count > 0 ? BURST_TICK_NS : 0;
}

void monitor_tick(struct monitor *monitor)
{
	bursts_tick(&monitor->circumstances.bursts);
}

void monitor_look_closer(struct monitor *monitor, const struct demand *demand)
{
	closeups_begin(&monitor->closeups, &monitor->census, demand, &monitor->kit,
		       closeup_descriptors(monitor));
}

bool monitor_can_look_closer(const struct monitor *monitor)
{
	return monitor->plan->group_count > monitor->kit.group_count;
}
