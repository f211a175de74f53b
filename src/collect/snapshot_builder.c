#include "snapshot_builder.h"

#include <math.h>
#include <stdlib.h>

#include "coverage.h"
#include "stalltop/base/clock.h"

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

static void count_outcome(struct report *report, const struct coverage *coverage,
			  const struct task_sample *task)
{
	const enum quality quality = task->figures[FIGURE_COVERED_SECONDS].quality;
	const struct value switches = task->figures[FIGURE_SWITCHES];
	const double cpu_seconds = task->figures[FIGURE_CPU_SECONDS].number;

	if (quality == QUALITY_MEASURED && value_known(switches) && cpu_seconds > 0)
		report->instrumented_switches += switches.number *
						 task->figures[FIGURE_COVERED_SECONDS].number /
						 cpu_seconds;
	if (!task->ran || report->spec->descriptors == 0 ||
	    !task_filter_matches(&report->demand->filter, task))
		return;
	report->denied += quality == QUALITY_DENIED;
	report->without_descriptors += quality == QUALITY_NO_DESCRIPTORS;
	report->not_scheduled +=
		coverage->readings.running_ns == 0 && coverage->readings.enabled_ns > JUDGEABLE_NS;
}

static void prefer(struct value *figure, struct value counted)
{
	if (value_known(counted))
		*figure = counted;
}

static void publish(struct report *report, struct task_sample *task, struct coverage *coverage)
{
	const struct plan *plan = report->spec->plan;
	struct value *figures = task->figures;

	if (!value_known(figures[FIGURE_CPU_SECONDS]) && coverage->complete) {
		figures[FIGURE_CPU_SECONDS] = value_measured(ns_to_seconds(coverage->covered_ns));
		task->ran = coverage->covered_ns > 0;
	}
	/* System time comes in whole ticks. */
	if (value_known(figures[FIGURE_CPU_SECONDS]))
		figures[FIGURE_SYS_SECONDS].number = fmin(figures[FIGURE_SYS_SECONDS].number,
							  figures[FIGURE_CPU_SECONDS].number);
	if (!threads_have_schedstat())
		figures[FIGURE_RUNQ_SECONDS] = figures[FIGURE_SWITCHES] =
			value_absent(QUALITY_UNSUPPORTED);
	prefer(&figures[FIGURE_FAULTS], coverage->faults);
	prefer(&figures[FIGURE_SWITCHES], coverage->switches);
	prefer(&figures[FIGURE_MIGRATIONS], coverage->migrations);

	figures[FIGURE_COVERED_SECONDS] = covered_seconds(coverage, task, plan);
	count_outcome(report, coverage, task);

	if (plan->group_count > 0 && coverage->readings.count > 0 &&
	    value_known(figures[FIGURE_COVERED_SECONDS])) {
		coverage_time_software(
			coverage, plan,
			(uint64_t)(value_or_zero(figures[FIGURE_CPU_SECONDS]) / SECONDS_PER_NS));
		drilldowns_add_readings(report->drilldowns, &task->id, &coverage->readings);
		task->readings = coverage->readings.list;
		task->reading_count = coverage->readings.count;
	}
	if (!report->demand->cgroups)
		task->cgroup = NULL;
	snapshot_add_task(report->snapshot, task);
	free(coverage->readings.list);
}

static void add_value(struct value *sum, struct value term)
{
	sum->number += term.number;
	sum->quality = quality_worst(sum->quality, term.quality);
}

/* These are kept only for each thread, so the threads that were read stand for the process. */
static void sum_thread_figures(struct task_sample *task, const struct process *process)
{
	static const enum figure summed[] = { FIGURE_RUNQ_SECONDS, FIGURE_SWITCHES,
					      FIGURE_MIGRATIONS };
	const struct threads *threads = &process->threads;
	uint64_t explained_ns = 0;

	for (size_t i = 0; i < threads->count; i++) {
		const struct thread *thread = &threads->list[i];

		explained_ns += thread_ran_ns(thread);
		add_value(&task->figures[summed[0]],
			  delta_counter_value(&thread->runq_ns, SECONDS_PER_NS));
		add_value(&task->figures[summed[1]], delta_counter_value(&thread->switches, 1));
		add_value(&task->figures[summed[2]], delta_counter_value(&thread->migrations, 1));
	}

	const double explained = (double)explained_ns / (double)process->ran_ns;
	const bool partial =
		explained < 0.9 && (process->ran_ns > JUDGEABLE_NS || explained_ns == 0);

	for (size_t i = 0; i < ARRAY_LENGTH(summed); i++) {
		struct value *figure = &task->figures[summed[i]];

		if (partial || !threads->all_read)
			figure->quality = quality_worst(figure->quality, QUALITY_SCALED);
		if (partial && explained >= 0.1)
			figure->number /= explained;
		else if (partial)
			*figure = value_absent(QUALITY_TOO_FEW);
	}
}

/* Under BPF, the last interval of a task that has exited goes to the sum for its name, and its own
 * sample, which is its identity and has no amounts, only tells of the exit. */
static bool leaves_to_sum(struct report *report, struct task_sample task, bool reported)
{
	if (!report->bpf_counts || !task.exited || (task.state == 'Z' && !task.ran) ||
	    process_table_insists_on(report->table, report->demand, task.id.pid))
		return false;
	task.ran = false;
	if (reported)
		snapshot_add_task(report->snapshot, &task);
	return true;
}

/* Once its PID has gone to another process, the account that is still open is that one's. */
static struct bpf_task *bpf_task_of(const struct report *report, const struct process *process,
				    pid_t tid)
{
	const pid_t pid = process->identity.id.pid;
	const struct process *holder = process_table_find(report->table, pid);

	return holder && holder != process ? bpf_counts_find_exited(report->bpf_counts, pid, tid)
					   : bpf_counts_find(report->bpf_counts, pid, tid);
}

static void report_process(struct report *report, struct process *process)
{
	struct task_sample task = process->identity;

	if (leaves_to_sum(report, task, process->reported))
		return;

	struct coverage coverage =
		report->bpf_counts
			? cover_from_bpf_task(bpf_task_of(report, process, 0), process->ran_ns)
			: cover_process(process, report->spec, report->table->now_ns);

	if (report->software_spec)
		coverage_add_software(&coverage, cover_process(process, report->software_spec,
							       report->table->now_ns));
	if (process->ran_ns != DELTA_UNKNOWN)
		task_sample_zero_amounts(&task);
	if (process->ran_ns != DELTA_UNKNOWN && task.ran) {
		task.figures[FIGURE_CPU_SECONDS] = value_measured(ns_to_seconds(process->ran_ns));
		task.figures[FIGURE_SYS_SECONDS] =
			delta_counter_value(&process->sys_ticks, seconds_per_tick());
		task.figures[FIGURE_FAULTS] = delta_counter_value(&process->faults, 1);
		sum_thread_figures(&task, process);
	}
	process->reported = true;
	publish(report, &task, &coverage);
}

static struct task_sample thread_sample(const struct process *process, const struct thread *thread)
{
	struct task_sample task = process_thread_identity(process, thread);
	const uint64_t ran_ns = thread_span_ns(process, thread);

	if (ran_ns == DELTA_UNKNOWN) {
		if (process->ran_ns == 0)
			task_sample_zero_amounts(&task);
		return task;
	}
	task.figures[FIGURE_CPU_SECONDS] = value_measured(ns_to_seconds(ran_ns));
	task.figures[FIGURE_SYS_SECONDS] =
		delta_counter_value(&thread->sys_ticks, seconds_per_tick());
	task.figures[FIGURE_RUNQ_SECONDS] = delta_counter_value(&thread->runq_ns, SECONDS_PER_NS);
	task.figures[FIGURE_FAULTS] = delta_counter_value(&thread->faults, 1);
	task.figures[FIGURE_SWITCHES] = delta_counter_value(&thread->switches, 1);
	task.figures[FIGURE_MIGRATIONS] = delta_counter_value(&thread->migrations, 1);
	return task;
}

static void report_thread(struct report *report, const struct process *process,
			  struct thread *thread)
{
	if (leaves_to_sum(report, process_thread_identity(process, thread), thread->reported))
		return;

	struct task_sample task = thread_sample(process, thread);
	struct coverage coverage =
		report->bpf_counts
			? cover_from_bpf_task(bpf_task_of(report, process, thread->tid),
					      thread_span_ns(process, thread))
			: cover_thread(process, thread, report->spec, report->table->now_ns);

	if (report->software_spec)
		coverage_add_software(&coverage,
				      cover_thread(process, thread, report->software_spec,
						   report->table->now_ns));
	thread->reported = true;
	publish(report, &task, &coverage);
}

static void report_inspected_threads(struct snapshot *snapshot, const struct process *process)
{
	const struct thread *hottest[HOTTEST_THREADS];
	const size_t count = process ? threads_hottest(&process->threads, hottest) : 0;

	for (size_t i = 0; i < count; i++) {
		const struct task_sample thread = thread_sample(process, hottest[i]);

		snapshot_add_inspected_thread(snapshot, &thread);
	}
}

static void report_threads(struct report *report, struct process *process, bool even_idle)
{
	for (size_t i = 0; i < process->threads.count; i++) {
		struct thread *thread = &process->threads.list[i];
		const bool exited = thread->gone || process->identity.exited;
		const bool zombie = !thread->gone && thread->state == 'Z';

		thread->reported |= zombie && even_idle;
		if (thread->name &&
		    (thread_ran_ns(thread) > 0 || (exited ? thread->reported : even_idle)))
			report_thread(report, process, thread);
	}
}

void report_tasks(struct report *report)
{
	const struct process_table *table = report->table;
	const struct demand *demand = report->demand;

	for (size_t i = 0; i < table->count; i++) {
		struct process *process = table->processes[i];
		const struct task_sample *identity = &process->identity;
		const bool even_idle = demand->idle || process->ancestor_ns == table->now_ns ||
				       process_table_insists_on(table, demand, identity->id.pid);

		/* The BPF counts's counts were all taken before the scan. */
		if (!report->bpf_counts)
			process_table_catch_up(table, process);
		process_table_read_threads(table, process, demand, report->spec);
		/* A zombie is described anew in each scan, and listed like an idle process. */
		process->reported |= identity->state == 'Z' && even_idle;
		if (!identity->ran && !(identity->exited ? process->reported : even_idle))
			continue;
		if (demand->threads) {
			process->reported = true;
			report_threads(report, process, even_idle);
		} else {
			report_process(report, process);
		}
	}
	report_inspected_threads(report->snapshot,
				 process_table_find(table, demand->inspected.pid));
}
