#include "run.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/clock.h"
#include "stalltop/collect/estimates.h"
#include "stalltop/perf/multiplexer.h"
#include "stalltop/profile/profiler.h"
#include "usage.h"

/* Accounts in /proc vanish with their process, so they are read now and then. */
#define ACCOUNTS_EVERY_NS (200 * NS_PER_MS)

/* The counters' clock and the kernel's accounts differ by start-up costs and stolen time. Past
 * these, one of them has missed some of the program. */
#define CLOCKS_RATIO 1.5
#define CLOCKS_SLACK_S 0.05

/* Waits for a CPU are known for the first thread, so only if that did this much of the work. */
#define SOLE_THREAD_SHARE 0.95

struct stat_run {
	struct stat_run_options options;
	struct group_spec spec;
	struct task_counters *always_on; /* NULL without perf events. */
	struct multiplexer *multiplexer;
	int multiplexer_result;	   /* Negative if some of its groups could not be opened. */
	struct profiler *profiler; /* NULL if there is to be no estimate. */
	struct error unsampled;
	uint64_t start_ns, stop_ns, accounts_ns;
	struct usage before, after;
	bool accounts_stale; /* The process went before the last reading. */
	double thread_seconds, runq_seconds;
	bool counts_intact;
	struct readings readings;
};

static int refuse(pid_t pid, int cause, struct error *err)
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

static void start_sampling(struct stat_run *watch)
{
	const struct stat_run_options *options = &watch->options;

	if (!options->estimate || options->plan->counters != COUNTERS_SOFTWARE)
		return;
	watch->profiler = profiler_new(&(struct profiler_options){
		.machine = model_machine(options->model),
		.cpu_events = model_cpu_events(options->model),
		.estimate = true,
		.kernel_mode = options->plan->kernel_mode,
		.reach = options->launched ? REACH_FROM_EXEC : REACH_DESCENDANTS,
	});
	if (profiler_check_estimate(watch->profiler, &watch->unsampled) < 0 ||
	    profiler_add_descendants(watch->profiler, options->pid, &watch->unsampled) < 0) {
		profiler_free(watch->profiler);
		watch->profiler = NULL;
	}
}

static int open_counters(struct stat_run *watch)
{
	const struct stat_run_options *options = &watch->options;
	const struct machine *machine = model_machine(options->model);
	const struct group_target target = {
		.tid = options->pid,
		.cpu = -1,
		.inherit = INHERIT_ALL,
		.disabled = options->launched,
		.from_exec = options->launched,
	};
	struct readings early = { 0 };

	watch->multiplexer = multiplexer_new(machine, options->plan, target);
	if (options->plan->counters == COUNTERS_PROC)
		return 0;
	group_spec_init(&watch->spec, machine, options->plan);
	group_spec_add_task_clock(&watch->spec);

	const int result = task_counters_open(&watch->always_on, &watch->spec, target);

	if (result < 0)
		return result;
	multiplexer_select(watch->multiplexer, ALL_SETS, &(size_t){ SIZE_MAX });
	watch->multiplexer_result = multiplexer_open(watch->multiplexer);

	/* Counts from before the run would not match its length. */
	task_counters_read(watch->always_on, &early);
	free(early.list);
	return 0;
}

struct stat_run *stat_run_start(const struct stat_run_options *options, struct error *err)
{
	struct stat_run *watch = xcalloc(1, sizeof(*watch));

	watch->options = *options;
	start_sampling(watch);

	int result = open_counters(watch);

	watch->start_ns = watch->accounts_ns = clock_now_ns();
	if (options->launched)
		watch->before = usage_of_children();
	else if (result == 0 && !usage_with_descendants(&watch->before, options->pid))
		result = -ESRCH;
	watch->after = watch->before;
	if (result == 0)
		return watch;
	refuse(options->pid, result, err);
	stat_run_free(watch);
	return NULL;
}

/* A total falls when a descendant is orphaned, or its process has begun to exit. */
static void read_accounts(struct stat_run *watch)
{
	struct usage usage;

	watch->accounts_ns = clock_now_ns();
	watch->accounts_stale = !usage_with_descendants(&usage, watch->options.pid) ||
				usage.cpu_seconds < watch->after.cpu_seconds;
	if (!watch->accounts_stale)
		watch->after = usage;
}

void stat_run_tick(struct stat_run *watch)
{
	multiplexer_rotate(watch->multiplexer);
	if (watch->profiler)
		profiler_drain(watch->profiler);
	if (!watch->options.launched && clock_now_ns() - watch->accounts_ns > ACCOUNTS_EVERY_NS)
		read_accounts(watch);
}

void stat_run_stop(struct stat_run *watch)
{
	watch->stop_ns = clock_now_ns();
	watch->counts_intact = task_counters_read(watch->always_on, &watch->readings);
	multiplexer_read(watch->multiplexer, &watch->readings);
	if (watch->options.launched)
		usage_of_thread(watch->options.pid, &watch->thread_seconds, &watch->runq_seconds);
	else
		read_accounts(watch);
}

static bool exceeds(double seconds, double other)
{
	return seconds > CLOCKS_RATIO * other + CLOCKS_SLACK_S;
}

static void set_accounts(const struct stat_run *watch, struct value *figures)
{
	const struct usage *before = &watch->before, *after = &watch->after;
	const enum quality quality = watch->accounts_stale ? QUALITY_ESTIMATED : QUALITY_MEASURED;
	const double cpu_seconds = after->cpu_seconds - before->cpu_seconds;

	figures[FIGURE_CPU_SECONDS] = (struct value){ cpu_seconds, quality };
	figures[FIGURE_SYS_SECONDS] =
		(struct value){ fmax(after->sys_seconds - before->sys_seconds, 0), quality };
	figures[FIGURE_FAULTS] = (struct value){ fmax(after->faults - before->faults, 0), quality };
	if (watch->options.launched)
		figures[FIGURE_SWITCHES] = value_measured(after->switches - before->switches);
	if (watch->thread_seconds > SOLE_THREAD_SHARE * cpu_seconds)
		figures[FIGURE_RUNQ_SECONDS] = value_measured(watch->runq_seconds);
}

static void set_counted(const struct stat_run *watch, struct value *figures,
			struct stat_results *results)
{
	const struct reading software =
		readings_sum(&watch->readings, watch->options.plan->group_count);
	const uint64_t *counts = software.counts;
	const double counted = ns_to_seconds(counts[SOFTWARE_CLOCK]);
	struct value *cpu = &figures[FIGURE_CPU_SECONDS];

	if (watch->options.launched && exceeds(counted, cpu->number))
		stat_results_note(
			results, "The counters saw far more CPU time than the command was charged: "
				 "it left children behind, or the hypervisor took the CPU away.");
	if (exceeds(cpu->number, counted)) {
		stat_results_note(
			results,
			"The counters missed much of the CPU time. The kernel takes them off "
			"a program that gains privileges, such as sudo.");
		figures[FIGURE_COVERED_SECONDS] = value_measured(counted);
		return;
	}
	if (!watch->options.launched || exceeds(counted, cpu->number))
		*cpu = value_measured(counted);
	figures[FIGURE_COVERED_SECONDS] = *cpu;
	figures[FIGURE_SYS_SECONDS].number = fmin(figures[FIGURE_SYS_SECONDS].number, cpu->number);
	if (!group_spec_has_figures(&watch->spec))
		return;
	figures[FIGURE_FAULTS] = value_measured((double)counts[SOFTWARE_FAULTS]);
	figures[FIGURE_SWITCHES] = value_measured((double)counts[SOFTWARE_SWITCHES]);
	figures[FIGURE_MIGRATIONS] = value_measured((double)counts[SOFTWARE_MIGRATIONS]);
}

static void set_estimate(const struct stat_run *watch, struct task_sample *task,
			 struct stat_results *results)
{
	if (watch->unsampled.code < 0)
		stat_results_note(results, "Waiting for memory is not estimated: %s.",
				  watch->unsampled.message);
	if (!watch->profiler)
		return;

	const struct estimate estimate = profiler_estimate(watch->profiler);

	estimates_set_figures(task, &estimate);
}

static void set_readings(const struct stat_run *watch, struct task_sample *task,
			 struct stat_results *results)
{
	const struct plan *plan = watch->options.plan;
	const struct readings *all = &watch->readings;
	struct reading *kept =
		arena_alloc(&results->arena, (all->count + plan->group_count) * sizeof(*kept));

	if (watch->multiplexer_result < 0)
		stat_results_note(results, "Some groups could not be opened: %s.",
				  strerror(-watch->multiplexer_result));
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

void stat_run_record(struct stat_run *watch, struct stat_results *results)
{
	struct counted_run *run = ARRAY_PUSH(results->runs, results->run_count);
	struct value *figures = run->task.figures;

	run->seconds = value_measured(ns_to_seconds(watch->stop_ns - watch->start_ns));
	run->task = task_sample_blank(QUALITY_UNSUPPORTED);
	if (watch->options.launched)
		watch->after = usage_of_children();
	set_accounts(watch, figures);
	if (watch->options.plan->counters == COUNTERS_PROC) {
		figures[FIGURE_COVERED_SECONDS].quality = plan_absence(watch->options.plan, 0, "");
	} else if (!watch->counts_intact) {
		figures[FIGURE_COVERED_SECONDS].quality = QUALITY_IMPLAUSIBLE;
		stat_results_note(results,
				  "The counters could not be read. A CPU may have gone offline.");
	} else {
		set_counted(watch, figures, results);
		set_readings(watch, &run->task, results);
	}
	set_estimate(watch, &run->task, results);
}

void stat_run_free(struct stat_run *watch)
{
	if (!watch)
		return;
	profiler_free(watch->profiler);
	multiplexer_free(watch->multiplexer);
	task_counters_close(&watch->always_on);
	free(watch->readings.list);
	free(watch);
}
