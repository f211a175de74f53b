/* One run of `stat`: its counters, its CPU accounting, and reconciling the two. */
#include "run.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/clock.h"
#include "stalltop/estimate/estimator.h"
#include "stalltop/perf/multiplexer.h"
#include "stalltop/proc/task.h"
#include "stalltop/profile/profiler.h"
#include "usage.h"

/* The totals in /proc vanish with their process, so they are read periodically. */
#define USAGE_PERIOD_NS (200 * NS_PER_MS)

/* The task clock and the kernel's CPU accounting differ by start-up costs and stolen time. If they
 * differ by more than this, one of them has missed a part of the program. */
#define CLOCKS_RATIO 1.5
#define CLOCKS_SLACK_S 0.05

/* Run-queue time is known only for the main thread, so it is shown if that did this much work. */
#define MAIN_THREAD_SHARE 0.95

struct stat_run {
	struct stat_run_options options;
	struct group_spec spec;
	struct task_counters *always_on; /* NULL without perf events. */
	struct multiplexer *multiplexer;
	int multiplexer_result;	   /* Negative if some of its groups could not be opened. */
	struct profiler *profiler; /* NULL if there is to be no estimate. */
	struct error estimate_error;
	uint64_t start_ns, stop_ns, usage_ns;
	struct usage before, after;
	bool usage_stale; /* The process exited before the last read. */
	struct schedstat main_thread;
	bool counts_intact;
	struct readings readings;
};

static int explain_failure(pid_t pid, int cause, struct error *err)
{
	if (cause == -ESRCH)
		return error_set(err, cause, "there is no running process with PID %d", (int)pid);
	if (refusal_of(cause) == QUALITY_DENIED)
		return error_set(
			err, cause,
			"counting process %d is denied: it and its descendants must be yours, "
			"unless you are root (see stalltop doctor)",
			(int)pid);
	return error_set(err, cause, "cannot count process %d: %s", (int)pid, strerror(-cause));
}

static void start_sampling(struct stat_run *run)
{
	const struct stat_run_options *options = &run->options;

	if (!options->estimate || options->plan->counters != COUNTERS_SOFTWARE)
		return;
	run->profiler = profiler_new(&(struct profiler_options){
		.machine = metrics_machine(options->metrics),
		.cpu_events = metrics_cpu_events(options->metrics),
		.estimate = true,
		.estimate_only = true,
		.kernel_mode = options->plan->kernel_mode,
		.reach = options->launched ? REACH_FROM_EXEC : REACH_DESCENDANTS,
	});
	if (profiler_check_estimate(run->profiler, &run->estimate_error) < 0 ||
	    profiler_add_descendants(run->profiler, options->pid, &run->estimate_error) < 0) {
		profiler_free(run->profiler);
		run->profiler = NULL;
	}
}

static int open_counters(struct stat_run *run)
{
	const struct stat_run_options *options = &run->options;
	const struct machine *machine = metrics_machine(options->metrics);
	const struct group_target target = {
		.tid = options->pid,
		.cpu = -1,
		.inherit = INHERIT_ALL,
		.disabled = options->launched,
		.from_exec = options->launched,
	};
	struct readings early = { 0 };

	run->multiplexer = multiplexer_new(machine, options->plan, target);
	if (options->plan->counters == COUNTERS_PROC)
		return 0;
	group_spec_init(&run->spec, machine, options->plan);
	group_spec_add_task_clock(&run->spec);

	const int result = task_counters_open(&run->always_on, &run->spec, target);

	if (result < 0)
		return result;
	multiplexer_select(run->multiplexer, ALL_SETS, &(size_t){ SIZE_MAX });
	run->multiplexer_result = multiplexer_open(run->multiplexer);

	/* Counts from before the run would not match its length. */
	task_counters_read(run->always_on, &early);
	free(early.list);
	return 0;
}

struct stat_run *stat_run_start(const struct stat_run_options *options, struct error *err)
{
	struct stat_run *run = xcalloc(1, sizeof(*run));

	run->options = *options;
	start_sampling(run);

	int result = open_counters(run);

	run->start_ns = run->usage_ns = clock_now_ns();
	if (options->launched)
		run->before = usage_of_children();
	else if (result == 0 && !usage_with_descendants(&run->before, options->pid))
		result = -ESRCH;
	run->after = run->before;
	if (result == 0)
		return run;
	explain_failure(options->pid, result, err);
	stat_run_free(run);
	return NULL;
}

/* A total falls when a descendant is orphaned, or its process has begun to exit. */
static void read_usage(struct stat_run *run)
{
	struct usage usage;

	run->usage_ns = clock_now_ns();
	run->usage_stale = !usage_with_descendants(&usage, run->options.pid) ||
			   usage.cpu_seconds < run->after.cpu_seconds;
	if (!run->usage_stale)
		run->after = usage;
}

void stat_run_tick(struct stat_run *run)
{
	multiplexer_rotate(run->multiplexer);
	if (run->profiler)
		profiler_drain(run->profiler);
	if (!run->options.launched && clock_now_ns() - run->usage_ns > USAGE_PERIOD_NS)
		read_usage(run);
}

void stat_run_stop(struct stat_run *run)
{
	run->stop_ns = clock_now_ns();
	run->counts_intact = task_counters_read(run->always_on, &run->readings);
	multiplexer_read(run->multiplexer, &run->readings);
	if (run->options.launched)
		task_read_schedstat(&run->main_thread, run->options.pid, 0);
	else
		read_usage(run);
}

static bool exceeds(double seconds, double other)
{
	return seconds > CLOCKS_RATIO * other + CLOCKS_SLACK_S;
}

static void set_from_usage(const struct stat_run *run, struct value *figures)
{
	const struct usage *before = &run->before, *after = &run->after;
	const enum quality quality = run->usage_stale ? QUALITY_ESTIMATED : QUALITY_MEASURED;
	const double cpu_seconds = after->cpu_seconds - before->cpu_seconds;

	figures[FIGURE_CPU_SECONDS] = (struct value){ cpu_seconds, quality };
	figures[FIGURE_SYS_SECONDS] =
		(struct value){ fmax(after->sys_seconds - before->sys_seconds, 0), quality };
	figures[FIGURE_FAULTS] = (struct value){ fmax(after->faults - before->faults, 0), quality };
	if (run->options.launched)
		figures[FIGURE_SWITCHES] = value_measured(after->switches - before->switches);
	if (ns_to_seconds(run->main_thread.cpu_ns) > MAIN_THREAD_SHARE * cpu_seconds)
		figures[FIGURE_RUNQ_SECONDS] =
			value_measured(ns_to_seconds(run->main_thread.runq_ns));
}

static void set_from_task_clock(const struct stat_run *run, struct value *figures,
				struct stat_results *results)
{
	const struct reading software =
		readings_sum(&run->readings, run->options.plan->group_count);
	const uint64_t *counts = software.counts;
	const double clock_s = ns_to_seconds(counts[SOFTWARE_CLOCK]);
	struct value *cpu = &figures[FIGURE_CPU_SECONDS];

	if (run->options.launched && exceeds(clock_s, cpu->number))
		notes_add(&results->notes, &results->arena, "extra_cpu_time",
			  "The counters saw far more CPU time than the command was charged: "
			  "it left children behind, or the hypervisor took the CPU away.");
	if (exceeds(cpu->number, clock_s)) {
		notes_add(&results->notes, &results->arena, "missed_cpu_time",
			  "The counters missed much of the CPU time. The kernel takes them off "
			  "a program that gains privileges, such as sudo.");
		figures[FIGURE_COVERED_SECONDS] = value_measured(clock_s);
		return;
	}
	if (!run->options.launched || exceeds(clock_s, cpu->number))
		*cpu = value_measured(clock_s);
	figures[FIGURE_COVERED_SECONDS] = *cpu;
	figures[FIGURE_SYS_SECONDS].number = fmin(figures[FIGURE_SYS_SECONDS].number, cpu->number);
	if (!group_spec_has_figures(&run->spec))
		return;
	figures[FIGURE_FAULTS] = value_measured((double)counts[SOFTWARE_FAULTS]);
	figures[FIGURE_SWITCHES] = value_measured((double)counts[SOFTWARE_SWITCHES]);
	figures[FIGURE_MIGRATIONS] = value_measured((double)counts[SOFTWARE_MIGRATIONS]);
}

static void set_estimate(const struct stat_run *run, struct task_sample *task,
			 struct stat_results *results)
{
	if (run->estimate_error.code < 0)
		notes_add(&results->notes, &results->arena, "no_estimate",
			  "Waiting for memory is not estimated: %s.", run->estimate_error.message);
	if (!run->profiler)
		return;

	const struct estimate estimate = profiler_estimate(run->profiler);

	estimate_set_figures(task, &estimate);
}

static void set_readings(const struct stat_run *run, struct task_sample *task,
			 struct stat_results *results)
{
	const struct plan *plan = run->options.plan;
	const struct readings *all = &run->readings;
	struct reading *kept =
		arena_alloc(&results->arena, (all->count + plan->group_count) * sizeof(*kept));

	if (run->multiplexer_result < 0)
		notes_add(&results->notes, &results->arena, "groups_not_opened",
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

void stat_run_record(struct stat_run *run, struct stat_results *results)
{
	struct counted_run *counted = ARRAY_PUSH(results->runs, results->run_count);
	struct value *figures = counted->task.figures;

	counted->seconds = value_measured(ns_to_seconds(run->stop_ns - run->start_ns));
	counted->task = task_sample_blank(QUALITY_UNSUPPORTED);
	if (run->options.launched)
		run->after = usage_of_children();
	set_from_usage(run, figures);
	if (run->options.plan->counters == COUNTERS_PROC) {
		figures[FIGURE_COVERED_SECONDS].quality = plan_absence(run->options.plan, 0, "");
	} else if (!run->counts_intact) {
		figures[FIGURE_COVERED_SECONDS].quality = QUALITY_IMPLAUSIBLE;
		notes_add(&results->notes, &results->arena, "counters_lost",
			  "The counters could not be read. A CPU may have gone offline.");
	} else {
		set_from_task_clock(run, figures, results);
		set_readings(run, &counted->task, results);
	}
	set_estimate(run, &counted->task, results);
}

void stat_run_free(struct stat_run *run)
{
	if (!run)
		return;
	profiler_free(run->profiler);
	multiplexer_free(run->multiplexer);
	task_counters_close(&run->always_on);
	free(run->readings.list);
	free(run);
}
