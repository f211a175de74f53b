/* Joins what /proc and the counters say about each task into the task's sample. */
#include "snapshot_builder.h"

#include <math.h>
#include <stdlib.h>

#include "coverage.h"
#include "stalltop/base/clock.h"
#include "stalltop/proc/system.h"
#include "stalltop/proc/task.h"

#define SECONDS_PER_NS 1e-9

static struct value covered_seconds(const struct coverage *coverage, const struct task_sample *task,
				    const struct plan *plan)
{
	const struct value cpu = task->figures[FIGURE_CPU_SECONDS];
	const double covered = ns_to_seconds(coverage->covered_ns);

	if (plan->counters == COUNTERS_PROC)
		return value_absent(plan_absence(plan, 0, ""));
	if (covered > 0 && value_known(cpu))
		return value_measured(fmin(covered, cpu.number));
	if (coverage->refusal != QUALITY_MEASURED)
		return value_absent(coverage->refusal);
	if (coverage->high_switch_rate && plan->counters == COUNTERS_SOFTWARE)
		return value_measured(0);
	return value_known(cpu) && cpu.number == 0 ? cpu : value_absent(QUALITY_PENDING);
}

static void count_outcome(struct snapshot_builder *builder, const struct coverage *coverage,
			  const struct task_sample *task)
{
	const enum quality quality = task->figures[FIGURE_COVERED_SECONDS].quality;
	const struct value switches = task->figures[FIGURE_SWITCHES];
	const double cpu_seconds = task->figures[FIGURE_CPU_SECONDS].number;

	if (quality == QUALITY_MEASURED && value_known(switches) && cpu_seconds > 0)
		builder->instrumented_switches += switches.number *
						  task->figures[FIGURE_COVERED_SECONDS].number /
						  cpu_seconds;
	if (!task->ran || builder->spec->descriptors == 0 ||
	    !task_filter_matches(&builder->demand->filter, task))
		return;
	builder->denied += quality == QUALITY_DENIED;
	builder->without_descriptors += quality == QUALITY_NO_DESCRIPTORS;
	builder->not_scheduled +=
		coverage->readings.running_ns == 0 && coverage->readings.enabled_ns > JUDGEABLE_NS;
}

static void prefer(struct value *figure, struct value counted)
{
	if (value_known(counted))
		*figure = counted;
}

static void add_counted_task(struct snapshot_builder *builder, struct task_sample *task,
			     struct coverage *coverage)
{
	const struct plan *plan = builder->spec->plan;
	struct value *figures = task->figures;

	if (!value_known(figures[FIGURE_CPU_SECONDS]) && coverage->complete) {
		figures[FIGURE_CPU_SECONDS] = value_measured(ns_to_seconds(coverage->covered_ns));
		task->ran = coverage->covered_ns > 0;
	}
	/* System time comes in whole ticks. */
	if (value_known(figures[FIGURE_CPU_SECONDS]))
		figures[FIGURE_SYS_SECONDS].number = fmin(figures[FIGURE_SYS_SECONDS].number,
							  figures[FIGURE_CPU_SECONDS].number);
	if (!task_has_schedstat())
		figures[FIGURE_RUNQ_SECONDS] = figures[FIGURE_SWITCHES] =
			value_absent(QUALITY_UNSUPPORTED);
	prefer(&figures[FIGURE_FAULTS], coverage->faults);
	prefer(&figures[FIGURE_SWITCHES], coverage->switches);
	prefer(&figures[FIGURE_MIGRATIONS], coverage->migrations);

	figures[FIGURE_COVERED_SECONDS] = covered_seconds(coverage, task, plan);
	count_outcome(builder, coverage, task);

	if (plan->group_count > 0 && coverage->readings.count > 0 &&
	    value_known(figures[FIGURE_COVERED_SECONDS])) {
		coverage_time_software(
			coverage, plan,
			(uint64_t)(value_or_zero(figures[FIGURE_CPU_SECONDS]) / SECONDS_PER_NS));
		drilldowns_add_readings(builder->drilldowns, &task->id, &coverage->readings);
		task->readings = coverage->readings.list;
		task->reading_count = coverage->readings.count;
	}
	if (!builder->demand->cgroups)
		task->cgroup = NULL;
	snapshot_add_task(builder->snapshot, task);
	free(coverage->readings.list);
}

static void add_value(struct value *sum, struct value term)
{
	sum->number += term.number;
	sum->quality = quality_worst(sum->quality, term.quality);
}

/* Extends a sum over threads that account for only a share of the process's CPU time. */
static void extrapolate(struct value *sum, const struct process *process, uint64_t explained_ns)
{
	const double explained = (double)explained_ns / (double)process->ran_ns;
	const bool partial =
		explained < 0.9 && (process->ran_ns > JUDGEABLE_NS || explained_ns == 0);

	if (partial || !process->threads.all_read)
		sum->quality = quality_worst(sum->quality, QUALITY_SCALED);
	if (partial && explained >= 0.1)
		sum->number /= explained;
	else if (partial)
		*sum = value_absent(QUALITY_TOO_FEW);
}

/* Sets the amounts that /proc keeps only for each thread, and returns which figures those are. */
static figure_mask sum_threads(struct value *figures, const struct thread *threads, size_t count)
{
	struct value runq = value_measured(0), switches = runq;
	figure_mask set = figure_bit(FIGURE_RUNQ_SECONDS) | figure_bit(FIGURE_SWITCHES);

	for (size_t i = 0; i < count; i++) {
		add_value(&runq, delta_counter_value(&threads[i].runq_ns, SECONDS_PER_NS));
		add_value(&switches, delta_counter_value(&threads[i].switches, 1));
	}
	figures[FIGURE_RUNQ_SECONDS] = runq;
	figures[FIGURE_SWITCHES] = switches;
	for (size_t row = 0; row < PROC_FIGURE_COUNT; row++) {
		struct value *sum = &figures[proc_figures[row].figure];

		if (!proc_figure_is_total(row))
			continue;
		*sum = value_measured(0);
		for (size_t i = 0; i < count; i++)
			add_value(sum, delta_counter_value(&threads[i].totals[row], 1));
		set |= figure_bit(proc_figures[row].figure);
	}
	return set;
}

static void set_amounts(struct task_sample *task, uint64_t ran_ns,
			const struct delta_counter *sys_ticks, const struct delta_counter *faults)
{
	task->figures[FIGURE_CPU_SECONDS] = value_measured(ns_to_seconds(ran_ns));
	task->figures[FIGURE_SYS_SECONDS] = delta_counter_value(sys_ticks, proc_seconds_per_tick());
	task->figures[FIGURE_FAULTS] = delta_counter_value(faults, 1);
}

static struct task_sample process_sample(const struct process *process)
{
	const struct threads *threads = &process->threads;
	struct task_sample task = process->identity;
	uint64_t explained_ns = 0;

	if (process->ran_ns == DELTA_UNKNOWN)
		return task;
	task_sample_zero_amounts(&task);
	if (!task.ran)
		return task;
	set_amounts(&task, process->ran_ns, &process->sys_ticks, &process->faults);

	const figure_mask summed = sum_threads(task.figures, threads->list, threads->count);

	for (size_t i = 0; i < threads->count; i++)
		explained_ns += thread_ran_ns(&threads->list[i]);
	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
		if (summed & figure_bit(figure))
			extrapolate(&task.figures[figure], process, explained_ns);
	return task;
}

static struct task_sample thread_sample(const struct process *process, const struct thread *thread)
{
	struct task_sample task = process_thread_identity(process, thread);
	const uint64_t ran_ns = coverage_span_ns(process, thread);

	if (ran_ns != DELTA_UNKNOWN) {
		set_amounts(&task, ran_ns, &thread->sys_ticks, &thread->faults);
		sum_threads(task.figures, thread, 1);
	} else if (process->ran_ns == 0) {
		task_sample_zero_amounts(&task);
	}
	return task;
}

/* Once a PID has passed to a new process, the BPF entry that is still open is the new one's. */
static struct bpf_task *find_bpf_task(const struct snapshot_builder *builder,
				      const struct process *process, pid_t tid)
{
	const pid_t pid = process->identity.id.pid;
	const struct process *holder = process_table_find(builder->table, pid);

	return holder && holder != process ? bpf_counts_find_exited(builder->bpf_counts, pid, tid)
					   : bpf_counts_find(builder->bpf_counts, pid, tid);
}

/* Adds `thread`, or the whole process if that is NULL. */
static void add_task(struct snapshot_builder *builder, struct process *process,
		     struct thread *thread)
{
	struct task_sample task =
		thread ? process_thread_identity(process, thread) : process->identity;
	bool *reported = thread ? &thread->reported : &process->reported;

	/* Under BPF, the last interval of a task that has exited goes into the sum for its name.
	 * Its own sample has no amounts, and only tells of the exit. */
	if (builder->bpf_counts && task.exited && (task.state != 'Z' || task.ran) &&
	    !process->named) {
		task.ran = false;
		if (*reported)
			snapshot_add_task(builder->snapshot, &task);
		return;
	}

	struct coverage coverage =
		builder->bpf_counts
			? coverage_from_bpf(find_bpf_task(builder, process, task.id.tid),
					    coverage_span_ns(process, thread))
			: coverage_read(process, thread, builder->spec, builder->now_ns);

	if (builder->software_spec)
		coverage_add_software(
			&coverage,
			coverage_read(process, thread, builder->software_spec, builder->now_ns));
	task = thread ? thread_sample(process, thread) : process_sample(process);
	*reported = true;
	add_counted_task(builder, &task, &coverage);
}

static void add_inspected_threads(struct snapshot *snapshot, const struct process *process)
{
	const struct thread *hottest[HOTTEST_THREADS];
	const size_t count = process ? threads_hottest(&process->threads, hottest) : 0;

	for (size_t i = 0; i < count; i++) {
		const struct task_sample thread = thread_sample(process, hottest[i]);

		snapshot_add_inspected_thread(snapshot, &thread);
	}
}

static void add_threads(struct snapshot_builder *builder, struct process *process, bool even_idle)
{
	process->reported = true;
	for (size_t i = 0; i < process->threads.count; i++) {
		struct thread *thread = &process->threads.list[i];
		const bool exited = thread->gone || process->identity.exited;
		const bool zombie = !thread->gone && thread->state == 'Z';

		thread->reported |= zombie && even_idle;
		if (thread->name &&
		    (thread_ran_ns(thread) > 0 || (exited ? thread->reported : even_idle)))
			add_task(builder, process, thread);
	}
}

void snapshot_builder_add_tasks(struct snapshot_builder *builder)
{
	struct process_table *table = builder->table;
	const struct demand *demand = builder->demand;
	const uint64_t tolerance_ns = interval_tolerance_ns(builder->snapshot->interval_ns);

	for (size_t i = 0; i < table->count; i++) {
		struct process *process = table->processes[i];
		const struct task_sample *identity = &process->identity;
		const bool even_idle = demand->idle || process->ancestor || process->named;

		/* Under BPF, all the counts were taken before the scan. */
		if (!builder->bpf_counts)
			process_table_catch_up(table, process, tolerance_ns);
		process_read_threads(process, demand, builder->spec, builder->now_ns);
		/* A zombie is described again in each scan, and is listed like an idle process. */
		process->reported |= identity->state == 'Z' && even_idle;
		if (!identity->ran && !(identity->exited ? process->reported : even_idle))
			continue;
		if (demand->threads)
			add_threads(builder, process, even_idle);
		else
			add_task(builder, process, NULL);
	}
	add_inspected_threads(builder->snapshot, process_table_find(table, demand->inspected.pid));
}
