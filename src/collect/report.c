#include "report.h"

#include <math.h>
#include <stdlib.h>

#include "stalltop/clock.h"

#define SECONDS_PER_NS 1e-9

/* Below this, the tick by which a CPU clock lags is too large a part to judge coverage by. */
#define JUDGEABLE_NS (20 * NS_PER_MS)

/* perf's clock sees as little as half of a task that only wakes and sleeps. Far less than that
 * means lost counters: the kernel takes them away when a program gains privileges. */
#define LOST_BELOW 0.25
#define MISSING_THREAD_BELOW 0.9

/* The counters of one task in this interval. */
struct coverage {
	struct tally tally;
	bool complete; /* Every thread, all of the time. */
	uint64_t covered_ns;
	enum quality refusal;
};

static void add_attachment(struct coverage *coverage, struct attachment *attachment,
			   const struct meter_kit *kit, uint64_t ran_ns)
{
	const uint64_t before_ns = coverage->tally.enabled_ns;

	if (!attachment->meter) {
		coverage->refusal = quality_worst(coverage->refusal, attachment->refusal);
		return;
	}
	if (ran_ns == 0)
		return;

	const bool works = meter_read(attachment->meter, kit, &coverage->tally);
	const uint64_t enabled_ns = coverage->tally.enabled_ns - before_ns;
	const double least =
		meter_may_miss_threads(attachment->meter) ? MISSING_THREAD_BELOW : LOST_BELOW;
	const bool lost = ran_ns != ODOMETER_UNKNOWN && ran_ns > JUDGEABLE_NS &&
			  (double)enabled_ns < least * (double)ran_ns;

	coverage->covered_ns += !works || lost || ran_ns == ODOMETER_UNKNOWN ? enabled_ns : ran_ns;
	coverage->complete = works && !lost;
	if (!works || lost)
		meter_close(&attachment->meter);
}

static uint64_t thread_span_ns(const struct process *process, const struct thread *thread)
{
	return thread->gone || process->ran_ns == ODOMETER_UNKNOWN ? ODOMETER_UNKNOWN
								   : thread->cpu_ns.delta;
}

static struct coverage cover_process(struct process *process, const struct meter_kit *kit)
{
	struct coverage coverage = { 0 };
	const bool whole = process->attachment.meter != NULL;

	add_attachment(&coverage, &process->attachment, kit, process->ran_ns);
	if (whole || process->ran_ns == 0)
		return coverage;

	for (size_t i = 0; i < process->threads.count; i++) {
		struct thread *thread = &process->threads.list[i];

		add_attachment(&coverage, &thread->attachment, kit,
			       thread_span_ns(process, thread));
	}
	coverage.complete &= process->threads.count == 1;
	return coverage;
}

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
	return value_known(cpu) && cpu.number == 0 ? cpu : value_absent(QUALITY_PENDING);
}

static void count_outcome(struct report *report, const struct coverage *coverage,
			  const struct task_sample *task)
{
	const enum quality quality = task->figures[FIGURE_COVERED_SECONDS].quality;

	if (!task->ran || report->kit->descriptors == 0 ||
	    !task_filter_matches(&report->demand->filter, task))
		return;
	report->denied += quality == QUALITY_DENIED;
	report->without_descriptors += quality == QUALITY_NO_DESCRIPTORS;
	report->not_scheduled +=
		coverage->tally.running_ns == 0 && coverage->tally.enabled_ns > JUDGEABLE_NS;
}

/* The software counters also cover threads that have exited, which /proc has forgotten. */
static void take_software_figures(struct task_sample *task, const struct tally *tally)
{
	double counts[SOFTWARE_EVENTS] = { 0 };

	for (size_t i = 0; i < tally->count; i++)
		for (size_t event = 0; event < SOFTWARE_EVENTS; event++)
			counts[event] += (double)tally->readings[i].counts[event];
	task->figures[FIGURE_FAULTS] = value_measured(counts[SOFTWARE_FAULTS]);
	task->figures[FIGURE_SWITCHES] = value_measured(counts[SOFTWARE_SWITCHES]);
	task->figures[FIGURE_MIGRATIONS] = value_measured(counts[SOFTWARE_MIGRATIONS]);
}

static void publish(struct report *report, struct task_sample *task, struct coverage *coverage)
{
	const struct plan *plan = report->kit->plan;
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
	if (coverage->complete && meter_kit_has_figures(report->kit))
		take_software_figures(task, &coverage->tally);

	figures[FIGURE_COVERED_SECONDS] = covered_seconds(coverage, task, plan);
	count_outcome(report, coverage, task);

	if (plan->counters == COUNTERS_HARDWARE && coverage->tally.count > 0 &&
	    value_known(figures[FIGURE_COVERED_SECONDS])) {
		closeups_tally(report->closeups, &task->id, &coverage->tally);
		task->readings = coverage->tally.readings;
		task->reading_count = coverage->tally.count;
	}
	if (!report->demand->commands)
		task->command = NULL;
	snapshot_add_task(report->snapshot, task);
	free(coverage->tally.readings);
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
			  odometer_value(&thread->runq_ns, SECONDS_PER_NS));
		add_value(&task->figures[summed[1]], odometer_value(&thread->switches, 1));
		add_value(&task->figures[summed[2]], odometer_value(&thread->migrations, 1));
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

static void mark_unknown(struct task_sample *task)
{
	for (size_t i = 0; i < FIGURE_COUNT; i++)
		task->figures[i] = value_absent(QUALITY_PENDING);
}

static void report_process(struct report *report, struct process *process)
{
	struct task_sample task = process->identity;
	struct coverage coverage = cover_process(process, report->kit);

	if (process->ran_ns == ODOMETER_UNKNOWN) {
		mark_unknown(&task);
	} else if (task.ran) {
		task.figures[FIGURE_CPU_SECONDS] = value_measured(ns_to_seconds(process->ran_ns));
		task.figures[FIGURE_SYS_SECONDS] =
			odometer_value(&process->sys_ticks, seconds_per_tick());
		task.figures[FIGURE_FAULTS] = odometer_value(&process->faults, 1);
		sum_thread_figures(&task, process);
	}
	process->reported = true;
	publish(report, &task, &coverage);
}

static struct task_sample thread_sample(const struct process *process, const struct thread *thread)
{
	struct task_sample task = process_thread_identity(process, thread);
	const uint64_t ran_ns = thread_span_ns(process, thread);

	mark_unknown(&task);
	if (ran_ns == ODOMETER_UNKNOWN)
		return task;
	task.figures[FIGURE_CPU_SECONDS] = value_measured(ns_to_seconds(ran_ns));
	task.figures[FIGURE_SYS_SECONDS] = odometer_value(&thread->sys_ticks, seconds_per_tick());
	task.figures[FIGURE_RUNQ_SECONDS] = odometer_value(&thread->runq_ns, SECONDS_PER_NS);
	task.figures[FIGURE_FAULTS] = odometer_value(&thread->faults, 1);
	task.figures[FIGURE_SWITCHES] = odometer_value(&thread->switches, 1);
	task.figures[FIGURE_MIGRATIONS] = odometer_value(&thread->migrations, 1);
	return task;
}

static void report_thread(struct report *report, const struct process *process,
			  struct thread *thread)
{
	struct task_sample task = thread_sample(process, thread);
	struct coverage coverage = { 0 };

	add_attachment(&coverage, &thread->attachment, report->kit,
		       thread_span_ns(process, thread));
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
		const bool named = task_filter_names_pid(&report->demand->filter, thread->tid);

		if (thread->name &&
		    (thread_ran_ns(thread) > 0 || (exited ? thread->reported : even_idle || named)))
			report_thread(report, process, thread);
	}
}

void report_tasks(struct report *report, struct census *census)
{
	const struct demand *demand = report->demand;

	report_inspected_threads(report->snapshot, census_find(census, demand->inspected.pid));
	for (size_t i = 0; i < census->count; i++) {
		struct process *process = census->processes[i];
		const struct task_sample *identity = &process->identity;
		const bool even_idle =
			demand->idle || census_insists_on(census, demand, identity->id.pid);

		if (!identity->ran && !(identity->exited ? process->reported : even_idle))
			continue;
		if (demand->threads) {
			process->reported = true;
			report_threads(report, process, even_idle);
		} else {
			report_process(report, process);
		}
	}
}
