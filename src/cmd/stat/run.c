/* Runs `stat` once: counts a program, reads the kernel's CPU accounting, and reconciles the two. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/metric/event_choice.h"
#include "stalltop/perf/guests.h"
#include "stalltop/perf/multiplexer.h"
#include "stalltop/proc/system.h"
#include "stalltop/proc/task.h"
#include "stalltop/profile/profiler.h"
#include "stat.h"

/* The task clock and the kernel's CPU accounting differ by start-up costs and stolen time. If they
 * differ by more than this, one of them has missed a part of the program. */
#define CLOCKS_RATIO 1.5
#define CLOCKS_SLACK_S 0.05

/* Each tick enables the next multiplexed group, for three of the kernel's own rotations. */
#define TICK_MS 12

/* The kernel's running totals for a program, which need no counter. */
struct usage {
	double cpu_seconds, sys_seconds;
	double faults, major_faults, switches, voluntary_switches;
};

struct rw_totals {
	struct value calls, bytes;
};

struct stat_run {
	struct stat_cmd *cmd;
	bool launched;
	pid_t pid;		 /* If launched, our only child, which waits to exec. */
	struct members *members; /* Otherwise, the running processes. */
	struct group_spec spec;
	struct task_counters *always_on; /* NULL without perf events. */
	struct multiplexer *multiplexer;
	int multiplexer_result;	   /* Negative if some of its groups could not be opened. */
	struct profiler *profiler; /* NULL if there is to be no estimate. */
	struct error estimate_error;
	struct software_watch *software;
	uint64_t start_ns, stop_ns;
	struct usage usage;
	struct rw_totals rw;
	bool usage_stale; /* A process exited before its last read. */
	struct wait_watch waiting;
	bool counts_intact;
	const char *guest_left_out; /* If the program ran a guest, why the counts lack its work. */
	struct readings readings;
};

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static struct usage usage_of_child(const struct child *child)
{
	const struct rusage usage = child_usage(child);

	return (struct usage){
		.cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
		.sys_seconds = seconds_of(usage.ru_stime),
		.faults = (double)(usage.ru_minflt + usage.ru_majflt),
		.major_faults = (double)usage.ru_majflt,
		.switches = (double)(usage.ru_nvcsw + usage.ru_nivcsw),
		.voluntary_switches = (double)usage.ru_nvcsw,
	};
}

/* Times are in whole ticks, and switches are left at 0. */
static struct usage usage_of_members(const struct members *members)
{
	const long long *sums = members->sums[MEMBER_MEASURED];

	return (struct usage){
		.cpu_seconds = (double)sums[CHARGE_CPU_TICKS] * proc_seconds_per_tick(),
		.sys_seconds = (double)sums[CHARGE_SYS_TICKS] * proc_seconds_per_tick(),
		.faults = (double)sums[CHARGE_FAULTS],
		.major_faults = (double)sums[CHARGE_MAJOR_FAULTS],
	};
}

static struct rw_totals rw_of_members(const struct members *members)
{
	const long long *sums = members->sums[MEMBER_MEASURED];
	const enum quality quality = members->lacks_io	       ? QUALITY_UNSUPPORTED
				     : members->sums_are_short ? QUALITY_ESTIMATED
							       : QUALITY_MEASURED;

	return (struct rw_totals){ { (double)sums[CHARGE_RW_CALLS], quality },
				   { (double)sums[CHARGE_RW_BYTES], quality } };
}

/* Returns a total of this process without that of its main thread, whose reads would disturb it. */
static struct value io_of_others(const char *key)
{
	uint64_t own, all;

	if (task_read_number(getpid(), getpid(), "io", key, &own) < 0 ||
	    task_read_number(getpid(), 0, "io", key, &all) < 0)
		return value_absent(QUALITY_UNSUPPORTED);
	return value_measured((double)(all - own));
}

static struct value io_gained(struct value before, const char *key)
{
	const struct value after = io_of_others(key);

	return (struct value){ fmax(after.number - before.number, 0),
			       quality_worst(before.quality, after.quality) };
}

/* Only root may read the totals of a zombie, but reaping adds them to those of the parent. */
static int reap(struct stat_run *run, struct child *child)
{
	const struct rw_totals before = { io_of_others(TASK_RW_CALLS_KEY),
					  io_of_others(TASK_RW_BYTES_KEY) };
	const int status = child_finish(child);

	run->rw = (struct rw_totals){ io_gained(before.calls, TASK_RW_CALLS_KEY),
				      io_gained(before.bytes, TASK_RW_BYTES_KEY) };
	return status;
}

static bool wants_estimate(const struct stat_cmd *cmd)
{
	return cmd->options->counting.estimate == ESTIMATE_AUTO &&
	       cmd->plan->counters != COUNTERS_PROC;
}

/* Counters that show stalls and misses get descriptors first, and timers get what is left. */
static bool counters_come_first(const struct stat_cmd *cmd)
{
	return metrics_count_memory_stalls(cmd->metrics, cmd->plan);
}

/* The multiplexed groups are not included. They get what is left, or else a note. */
static size_t descriptors_per_thread(const struct stat_cmd *cmd)
{
	const struct machine *machine = metrics_machine(cmd->metrics);
	struct group_spec spec;

	if (cmd->plan->counters == COUNTERS_PROC)
		return 0;
	group_spec_init(&spec, machine, cmd->plan);
	group_spec_add_task_clock(&spec);
	return spec.descriptors +
	       (wants_estimate(cmd) && !counters_come_first(cmd) ? machine->cpu_count : 0);
}

static void start_sampling(struct stat_run *run)
{
	const struct stat_cmd *cmd = run->cmd;

	if (!wants_estimate(cmd))
		return;
	run->profiler = profiler_new(&(struct profiler_options){
		.machine = metrics_machine(cmd->metrics),
		.cpu_events = metrics_cpu_events(cmd->metrics),
		.estimate = true,
		.estimate_only = true,
		.part_time = cmd->plan->counters == COUNTERS_HARDWARE,
		.kernel_mode = cmd->plan->kernel_mode,
		.from_exec = run->launched,
	});

	const struct ids threads = target_list_threads(run->pid, run->members);

	if (!counters_come_first(cmd))
		profiler_check_estimate(run->profiler, &run->estimate_error);
	if (profiler_add_threads(run->profiler, threads.list, threads.count, &run->estimate_error) <
	    0) {
		profiler_free(run->profiler);
		run->profiler = NULL;
	}
	free(threads.list);
}

static int open_counters(struct stat_run *run)
{
	const struct stat_cmd *cmd = run->cmd;
	const struct machine *machine = metrics_machine(cmd->metrics);
	const struct group_target target = {
		.tid = run->pid,
		.cpu = -1,
		.inherit = INHERIT_ALL,
		.members = run->members,
		.disabled = run->launched,
		.from_exec = run->launched,
	};
	struct readings early = { 0 };

	run->multiplexer = multiplexer_new(machine, cmd->plan, target);
	if (cmd->plan->counters == COUNTERS_PROC)
		return 0;
	group_spec_init(&run->spec, machine, cmd->plan);
	group_spec_add_task_clock(&run->spec);

	const int result = task_counters_open(&run->always_on, &run->spec, target);

	if (result < 0)
		return result;
	multiplexer_select(run->multiplexer, ALL_SETS, &(size_t){ SIZE_MAX });
	run->multiplexer_result = multiplexer_open(run->multiplexer);
	if (counters_come_first(cmd))
		start_sampling(run);

	/* Counts from before the run would not match its length. */
	task_counters_read(run->always_on, &early);
	free(early.list);
	return 0;
}

/* Starts to count. The caller calls run_close() even after a failure. */
static int run_start(struct stat_run *run, struct error *err)
{
	if (!counters_come_first(run->cmd))
		start_sampling(run);

	const int result = open_counters(run);
	const char *subject = run->launched ? "the command" : run->cmd->selection.subject;

	if (!run->launched)
		members_zero_sums(run->members);
	wait_watch_begin(&run->waiting, run->members, run->pid);
	run->software = software_watch_new(run->waiting.members);
	run->start_ns = clock_now_ns();
	if (result == 0)
		return 0;
	if (quality_after_open(result) == QUALITY_DENIED)
		return error_set(err, result, "counting %s is denied (see stalltop doctor)",
				 subject);
	return error_set(err, result, "cannot count %s: %s", subject, strerror(-result));
}

static void run_tick(void *context)
{
	struct stat_run *run = context;

	multiplexer_rotate(run->multiplexer);
	wait_watch_tick(&run->waiting);
	software_watch_tick(run->software);
	if (run->profiler)
		profiler_drain(run->profiler);
}

static bool ran_guest(const struct stat_run *run)
{
	struct task_stat stat;

	if (run->launched)
		return task_stat_read(&stat, run->pid, 0) &&
		       stat.field[STAT_GUEST_TICKS] + stat.field[STAT_REAPED_GUEST_TICKS] > 0;
	for (size_t i = 0; i < run->members->count; i++)
		if (run->members->list[i].role == MEMBER_MEASURED &&
		    task_runs_guest(run->members->list[i].pid, 0))
			return true;
	return false;
}

static void look_for_guest(struct stat_run *run)
{
	const char *reason = guests_left_out(run->cmd->plan);

	if (reason && ran_guest(run))
		run->guest_left_out = reason;
}

/* A launched command must not have been reaped yet. */
static void run_stop(struct stat_run *run)
{
	run->stop_ns = clock_now_ns();
	run->counts_intact = task_counters_read(run->always_on, &run->readings);
	multiplexer_read(run->multiplexer, &run->readings);
	look_for_guest(run);
	wait_watch_stop(&run->waiting);
	if (run->launched)
		return;
	selection_finish(&run->cmd->selection);
	notes_add_all(&run->cmd->notes, &run->cmd->arena, &run->cmd->selection.notes);
	run->usage = usage_of_members(run->members);
	run->rw = rw_of_members(run->members);
	run->usage_stale = run->members->sums_are_short;
}

static bool exceeds(double seconds, double other)
{
	return seconds > CLOCKS_RATIO * other + CLOCKS_SLACK_S;
}

static void set_from_usage(const struct stat_run *run, struct value *figures)
{
	const struct usage *usage = &run->usage;
	const enum quality quality = run->usage_stale ? QUALITY_ESTIMATED : QUALITY_MEASURED;
	const double cpu_seconds = usage->cpu_seconds;

	figures[FIGURE_CPU_SECONDS] = (struct value){ cpu_seconds, quality };
	figures[FIGURE_SYS_SECONDS] = (struct value){ usage->sys_seconds, quality };
	figures[FIGURE_FAULTS] = (struct value){ usage->faults, quality };
	figures[FIGURE_MAJOR_FAULTS] = (struct value){ usage->major_faults, quality };
	figures[FIGURE_RW_CALLS] = run->rw.calls;
	figures[FIGURE_RW_BYTES] = run->rw.bytes;
	if (run->launched) {
		figures[FIGURE_SWITCHES] = value_measured(usage->switches);
		figures[FIGURE_VOLUNTARY_SWITCHES] = value_measured(usage->voluntary_switches);
	}
}

static void set_from_task_clock(const struct stat_run *run, struct value *figures)
{
	const struct reading software = readings_sum(&run->readings, run->cmd->plan->group_count);
	const uint64_t *counts = software.counts;
	const double clock_s = ns_to_seconds(counts[SOFTWARE_CLOCK]);
	struct value *cpu = &figures[FIGURE_CPU_SECONDS];

	if (run->launched && exceeds(clock_s, cpu->number))
		notes_add(&run->cmd->notes, &run->cmd->arena, "extra_cpu_time",
			  "The counters saw far more CPU time than the command was charged: "
			  "it left children behind, or the hypervisor took the CPU away.");
	if (exceeds(cpu->number, clock_s)) {
		notes_add(&run->cmd->notes, &run->cmd->arena, "missed_cpu_time",
			  "The counters missed much of the CPU time. The kernel takes them off "
			  "a program that gains privileges, such as sudo.");
		figures[FIGURE_COVERED_SECONDS] = value_measured(clock_s);
		return;
	}
	/* The clock is finer than the ticks of /proc, but omits a part of each context switch. */
	if (run->launched ? exceeds(clock_s, cpu->number) : cpu->number < clock_s + CLOCKS_SLACK_S)
		*cpu = value_measured(clock_s);
	figures[FIGURE_COVERED_SECONDS] = *cpu;
	figures[FIGURE_SYS_SECONDS].number = fmin(figures[FIGURE_SYS_SECONDS].number, cpu->number);
	if (!group_spec_has_figures(&run->spec))
		return;
	figures[FIGURE_FAULTS] = value_measured((double)counts[SOFTWARE_FAULTS]);
	figures[FIGURE_SWITCHES] = value_measured((double)counts[SOFTWARE_SWITCHES]);
	figures[FIGURE_MIGRATIONS] = value_measured((double)counts[SOFTWARE_MIGRATIONS]);
}

static void set_readings(const struct stat_run *run, struct task_sample *task)
{
	const struct plan *plan = run->cmd->plan;
	const struct readings *all = &run->readings;
	struct reading *kept =
		arena_alloc(&run->cmd->arena, (all->count + plan->group_count) * sizeof(*kept));

	if (run->multiplexer_result < 0)
		notes_add(&run->cmd->notes, &run->cmd->arena, "groups_not_opened",
			  "Some groups could not be opened: %s.",
			  strerror(-run->multiplexer_result));
	task->readings = kept;
	for (size_t i = 0; i < all->count; i++)
		if (all->list[i].group < plan->group_count)
			kept[task->reading_count++] = all->list[i];

	/* A group without a reading would be shown as pending, but it will never be scheduled. */
	for (unsigned i = 0; i < plan->group_count; i++)
		if (group_is_multiplexed(&plan->groups[i]) && readings_sum(all, i).enabled_ns == 0)
			kept[task->reading_count++] =
				(struct reading){ .group = i, .enabled_ns = 1 };
}

/* Adds the run to the results. */
static void run_record(struct stat_run *run)
{
	struct counted_run *counted = ARRAY_PUSH(run->cmd->runs, run->cmd->run_count);
	struct value *figures = counted->task.figures;

	counted->seconds = value_measured(ns_to_seconds(run->stop_ns - run->start_ns));
	counted->task = task_sample_blank(QUALITY_UNSUPPORTED);
	set_from_usage(run, figures);
	if (run->cmd->plan->counters == COUNTERS_PROC) {
		figures[FIGURE_COVERED_SECONDS].quality = plan_absence(run->cmd->plan, 0, "");
	} else if (!run->counts_intact) {
		figures[FIGURE_COVERED_SECONDS].quality = QUALITY_IMPLAUSIBLE;
		notes_add(&run->cmd->notes, &run->cmd->arena, "counters_lost",
			  "The counters could not be read. A CPU may have gone offline.");
	} else if (run->guest_left_out) {
		set_from_task_clock(run, figures);
		figures[FIGURE_COVERED_SECONDS] = value_absent(QUALITY_GUEST_EXCLUDED);
		notes_add(&run->cmd->notes, &run->cmd->arena, "guests_excluded",
			  "It runs a virtual machine, and so has no hardware counts: %s.",
			  run->guest_left_out);
	} else {
		set_from_task_clock(run, figures);
		set_readings(run, &counted->task);
	}
	wait_watch_set_figures(&run->waiting, counted, run->cmd);
	if (run->estimate_error.code < 0)
		notes_add(&run->cmd->notes, &run->cmd->arena, "no_estimate",
			  "Stalls on cache misses are not estimated: %s.",
			  run->estimate_error.message);
	if (run->profiler)
		profiler_estimate(run->profiler, &counted->task);
	software_watch_describe(run->software, &counted->task, &run->cmd->arena);
}

static void run_close(struct stat_run *run)
{
	profiler_free(run->profiler);
	software_watch_free(run->software);
	multiplexer_free(run->multiplexer);
	task_counters_close(&run->always_on);
	wait_watch_release(&run->waiting);
	free(run->readings.list);
}

int stat_count_processes(struct stat_cmd *cmd, struct error *err)
{
	const struct target_options *target = &cmd->options->target;
	struct stat_run run = { .cmd = cmd, .members = &cmd->selection.members };
	const struct target_wait wait = { cmd->signals, TICK_MS, run_tick, &run };

	if (selection_open(&cmd->selection, cmd->call, &target->filter, descriptors_per_thread(cmd),
			   err) < 0)
		return err->code;

	const int result = run_start(&run, err);

	if (result == 0) {
		/* A VM may be gone by the end. */
		look_for_guest(&run);
		target_wait_for_processes(&cmd->selection, target->duration_s, &wait);
		run_stop(&run);
		run_record(&run);
	}
	run_close(&run);
	return result;
}

int stat_count_command(struct stat_cmd *cmd, struct error *err)
{
	struct child *child = child_prepare(cmd->call->program, false, err);

	if (!child)
		return err->code;

	struct stat_run run = { .cmd = cmd, .pid = child_pid(child), .launched = true };
	const struct target_wait wait = { cmd->signals, TICK_MS, run_tick, &run };
	const bool started = run_start(&run, err) == 0;
	const int result = started ? child_release(child, err) : err->code;

	if (result == 0) {
		cmd->interrupted = target_wait_for_child(child, &wait);
		run_stop(&run);
		run.usage = usage_of_child(child);
	}

	const int status = reap(&run, child);

	cmd->status = started ? status : EXIT_FAILURE;
	/* A run that was cut short would spoil the mean of those before it. */
	if (result == 0 && (cmd->run_count == 0 || (status == 0 && !cmd->interrupted)))
		run_record(&run);
	run_close(&run);
	return result;
}
