/* Turns the machine's totals into its load, steal and thermal events. */
#include "system.h"

#include "stalltop/base/clock.h"
#include "stalltop/proc/io.h"
#include "stalltop/proc/sysfs.h"
#include "stalltop/proc/system.h"

/* Heat affects a whole package, so a few CPUs speak for all. */
#define THERMAL_CPUS_READ 8

#define QUIET_TICKS 8

#define NOTEWORTHY_STEAL_SHARE 0.05
/* In fewer ticks than this, one tick is too large a share. */
#define STEAL_MIN_TICKS 20

/* Ticks are sampled, and read a little after the interval ends, so only a gross excess is false. */
#define IMPOSSIBLE_FACTOR 2
#define IMPOSSIBLE_SLACK_S 1

struct value system_ticks_seconds(const struct delta_counter *ticks, unsigned cpu_count,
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
	delta_counter_forget(&watch->busy_ticks);
	delta_counter_forget(&watch->steal_ticks);
	delta_counter_forget(&watch->thermal_events);
	delta_counter_forget(&watch->switches);
	delta_counter_forget(&watch->forks);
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
		system->busy_seconds = system_ticks_seconds(&watch->busy_ticks, system->cpu_count,
							    snapshot->interval_ns);
		system->steal_share =
			steal_share(system->busy_seconds,
				    system_ticks_seconds(&watch->steal_ticks, system->cpu_count,
							 snapshot->interval_ns));
	} else {
		snapshot_add_note(
			snapshot, "proc_stat_hidden",
			"/proc/stat is hidden: there is no total load, and no view of CPUs.");
	}
	delta_counter_advance(&watch->forks, (uint64_t)proc_last_pid());
	snapshot->cost.cpu_seconds = delta_counter_value(&watch->own_cpu_ns, ns_to_seconds(1));
	system->thermal_events = read_thermal_events(watch, system->cpu_count);

	if (value_known(system->steal_share) &&
	    system->steal_share.number >= NOTEWORTHY_STEAL_SHARE)
		snapshot_add_note(
			snapshot, "steal",
			"The hypervisor withheld %.0f%% of the CPU time that was wanted (steal).",
			100 * system->steal_share.number);
	if (value_known(system->thermal_events) && system->thermal_events.number > 0)
		snapshot_add_note(snapshot, "thermal",
				  "The CPU is too hot, and is slowing itself down.");
}

bool system_watch_is_quiet(const struct system_watch *watch)
{
	const struct proc_totals totals = proc_read_totals();

	return totals.known && totals.ticks.busy - watch->busy_ticks.total < QUIET_TICKS;
}
