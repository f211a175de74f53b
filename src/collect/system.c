/* Turns /proc/stat into the load and steal of the machine, and into a sample for each CPU. */
#include "system.h"

#include <math.h>
#include <stdlib.h>

#include "stalltop/perf/guests.h"
#include "stalltop/proc/io.h"
#include "stalltop/proc/system.h"

/* Thermal throttling affects a whole package, so reading a few CPUs is enough. */
#define THERMAL_CPUS_READ 8

#define QUIET_TICKS 8
#define QUIET_CPUS 0.06

#define NOTEWORTHY_GUEST_SHARE 0.05
#define NOTEWORTHY_STEAL_SHARE 0.05

/* Ticks are sampled and read a little late, so only a gross excess counts as impossible. */
#define IMPOSSIBLE_FACTOR 2
#define IMPOSSIBLE_SLACK_S 1

struct watched_cpu {
	int node;
	struct delta_counter busy_ticks, sys_ticks, idle_ticks; /* Idle includes steal. */
	struct delta_counter guest_ticks;
};

/* Converts the gain of a tick count to seconds. The result is absent if the count went back, or
 * gained more than the CPUs could have done, as can happen where a container emulates /proc. */
static struct value ticks_seconds(const struct delta_counter *ticks, unsigned cpu_count,
				  uint64_t interval_ns)
{
	const struct value seconds = delta_counter_value(ticks, proc_seconds_per_tick());
	const double most = IMPOSSIBLE_FACTOR * ns_to_seconds(interval_ns) + IMPOSSIBLE_SLACK_S;

	return value_or_zero(seconds) > cpu_count * most ? value_absent(QUALITY_IMPLAUSIBLE)
							 : seconds;
}

void system_watch_init(struct system_watch *watch)
{
	*watch = (struct system_watch){ 0 };
	watch->busy_ticks = watch->steal_ticks = watch->thermal_events = delta_counter_unknown;
	watch->switches = watch->forks = delta_counter_unknown;
}

static struct value read_thermal_events(struct system_watch *watch, unsigned cpu_count)
{
	const unsigned step = (cpu_count + THERMAL_CPUS_READ - 1) / THERMAL_CPUS_READ;
	uint64_t total = 0;

	for (unsigned cpu = 0; cpu < cpu_count && !watch->no_thermal_counts; cpu += step) {
		const long long count = sysfs_read_thermal_events(cpu);

		watch->no_thermal_counts = count < 0 && cpu == 0;
		total += count > 0 ? (uint64_t)count : 0;
	}
	if (watch->no_thermal_counts)
		return value_absent(QUALITY_UNSUPPORTED);
	delta_counter_advance(&watch->thermal_events, total);
	return delta_counter_value(&watch->thermal_events, 1);
}

static struct value steal_share(struct value busy, struct value steal)
{
	if (!value_known(busy) || !value_known(steal))
		return value_absent(quality_worst(busy.quality, steal.quality));
	if (busy.number + steal.number < STEAL_MIN_TICKS * proc_seconds_per_tick())
		return value_absent(QUALITY_TOO_FEW);
	return value_measured(steal.number / (busy.number + steal.number));
}

static void note_hidden_tasks(struct snapshot *snapshot)
{
	const char *cause = NULL;

	if (proc_hides_users())
		cause = "/proc hides other users' processes";
	else if (proc_in_pid_namespace())
		cause = "a PID namespace hides the host's processes";
	snapshot->system.partial = cause != NULL;
	if (cause)
		snapshot_add_note(snapshot, "partial_list", "The list is partial: %s.", cause);
}

uint64_t system_watch_read(struct system_watch *watch)
{
	const struct proc_totals totals = proc_read_totals();

	watch->has_ticks = totals.known;
	if (totals.known) {
		delta_counter_advance(&watch->busy_ticks, totals.ticks.busy);
		delta_counter_advance(&watch->steal_ticks, totals.ticks.steal);
		delta_counter_advance(&watch->switches, totals.switches);
	}
	delta_counter_advance(&watch->own_cpu_ns, clock_read_ns(CLOCK_PROCESS_CPUTIME_ID));
	return totals.read_ns;
}

void system_watch_sample(struct system_watch *watch, struct snapshot *snapshot)
{
	struct system_sample *system = &snapshot->system;

	note_hidden_tasks(snapshot);
	system->cpu_count = io_count_online_cpus();

	system->busy_seconds = system->steal_share = value_absent(QUALITY_DENIED);
	if (watch->has_ticks) {
		system->busy_seconds =
			ticks_seconds(&watch->busy_ticks, system->cpu_count, snapshot->interval_ns);
		system->steal_share = steal_share(
			system->busy_seconds, ticks_seconds(&watch->steal_ticks, system->cpu_count,
							    snapshot->interval_ns));
	} else {
		snapshot_add_note(
			snapshot, "proc_stat_hidden",
			"/proc/stat is hidden: there is no total load, and no view of CPUs.");
	}
	delta_counter_advance(&watch->forks, (uint64_t)proc_last_pid());
	snapshot->cost.cpu_seconds = delta_counter_value(&watch->own_cpu_ns, ns_to_seconds(1));
	system->thermal_events = read_thermal_events(watch, system->cpu_count);

	if (value_or_zero(system->steal_share) >= NOTEWORTHY_STEAL_SHARE)
		snapshot_add_note(
			snapshot, "steal",
			"The hypervisor withheld %.0f%% of the CPU time that was wanted (steal).",
			100 * system->steal_share.number);
	if (value_or_zero(system->thermal_events) > 0)
		snapshot_add_note(snapshot, "thermal",
				  "The CPU is too hot, and is slowing itself down.");
}

bool system_watch_is_quiet(const struct system_watch *watch, uint64_t elapsed_ns)
{
	const struct proc_totals totals = proc_read_totals();
	const double most =
		fmax(QUIET_CPUS * ns_to_seconds(elapsed_ns) / proc_seconds_per_tick(), QUIET_TICKS);

	return totals.known && (double)(totals.ticks.busy - watch->busy_ticks.total) < most;
}

/* Advances the CPU's tick counts, and returns them. */
static const struct watched_cpu *advance_cpu(struct system_watch *watch, struct cpu_ticks ticks)
{
	const struct delta_counter unknown = delta_counter_unknown;

	for (size_t cpu = watch->cpu_count; cpu <= ticks.cpu; cpu++)
		*ARRAY_PUSH(watch->cpus, watch->cpu_count) =
			(struct watched_cpu){ sysfs_node_of_cpu(cpu), unknown, unknown, unknown,
					      unknown };

	struct watched_cpu *watched = &watch->cpus[ticks.cpu];

	delta_counter_advance(&watched->busy_ticks, ticks.busy);
	delta_counter_advance(&watched->sys_ticks, ticks.sys);
	delta_counter_advance(&watched->idle_ticks, ticks.idle + ticks.steal);
	delta_counter_advance(&watched->guest_ticks, ticks.guest);
	return watched;
}

/* Busy time is sampled by ticks, which a CPU can miss, while idle time is exact. A CPU that has
 * just come online has neither for most of the interval. */
static struct value busy_seconds(const struct watched_cpu *history, uint64_t interval_ns)
{
	const double interval_s = ns_to_seconds(interval_ns);
	struct value busy = ticks_seconds(&history->busy_ticks, 1, interval_ns);
	const struct value idle =
		delta_counter_value(&history->idle_ticks, proc_seconds_per_tick());

	if (value_known(idle) && busy.number > 0 && busy.number + idle.number > interval_s / 3)
		busy.number = fmax(busy.number, interval_s - idle.number);
	busy.number = fmin(busy.number, interval_s);
	return busy;
}

static bool ran_guests(const struct watched_cpu *history)
{
	return value_or_zero(delta_counter_value(&history->guest_ticks, 1)) >
	       NOTEWORTHY_GUEST_SHARE * value_or_zero(delta_counter_value(&history->busy_ticks, 1));
}

/* Gives a CPU's sample its readings, which the caller frees, and the time that they cover. */
static struct reading *read_cpu(struct task_sample *activity, size_t cpu,
				struct cpu_counters *percpu, const struct plan *plan)
{
	struct value *covered = &activity->figures[FIGURE_COVERED_SECONDS];
	struct readings readings = { 0 };

	if (cpu < percpu->count)
		cpu_counters_read(percpu, cpu, &readings);
	/* A software group runs all the time, so one that ran for less was opened late. */
	for (size_t i = 0; i < readings.count; i++)
		if (plan->groups[readings.list[i].group].software)
			readings.list[i].enabled_ns = activity->interval_ns;

	if (plan->group_count == 0)
		*covered = value_absent(plan_absence(plan, 0, ""));
	else if (readings.count > 0)
		*covered = activity->figures[FIGURE_CPU_SECONDS];
	else
		*covered = value_absent(quality_worst(percpu->refusal, QUALITY_PENDING));
	activity->readings = readings.list;
	activity->reading_count = value_known(*covered) ? readings.count : 0;
	return readings.list;
}

void system_watch_sample_cpus(struct system_watch *watch, struct snapshot *snapshot,
			      struct cpu_counters *percpu, const struct machine *machine)
{
	const uint64_t since_ns = watch->cpus_read_ns;
	size_t count;
	struct cpu_ticks *ticks = proc_read_cpus(&count, &watch->cpus_read_ns);
	const uint64_t interval_ns =
		since_ns ? watch->cpus_read_ns - since_ns : snapshot->interval_ns;

	for (size_t i = 0; i < count; i++) {
		const unsigned cpu = ticks[i].cpu;
		const struct watched_cpu *history = advance_cpu(watch, ticks[i]);
		struct task_sample activity = task_sample_blank(QUALITY_UNSUPPORTED);
		char name[16];

		snprintf(name, sizeof(name), "cpu%u", cpu);
		activity.name = name;
		activity.user = "";
		activity.ran = true;
		activity.interval_ns = interval_ns;
		activity.figures[FIGURE_LAST_CPU] = value_measured(cpu);
		activity.figures[FIGURE_CPU_SECONDS] = busy_seconds(history, interval_ns);
		activity.figures[FIGURE_SYS_SECONDS] =
			ticks_seconds(&history->sys_ticks, 1, interval_ns);

		struct reading *readings = read_cpu(&activity, cpu, percpu, snapshot->plan);

		if (activity.reading_count > 0 && ran_guests(history) &&
		    guests_left_out(snapshot->plan)) {
			activity.figures[FIGURE_COVERED_SECONDS] =
				value_absent(QUALITY_GUEST_EXCLUDED);
			activity.reading_count = 0;
		}
		snapshot_add_cpu(snapshot,
				 &(struct cpu_sample){ cpu, machine_core_type_of(machine, cpu),
						       history->node, activity });
		free(readings);
	}
	free(ticks);
}

void system_watch_forget_cpus(struct system_watch *watch)
{
	free(watch->cpus);
	watch->cpus = NULL;
	watch->cpu_count = watch->cpus_read_ns = 0;
}
