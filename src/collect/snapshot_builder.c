/* Joins what /proc and the counters say about each task into the task's sample. */
#include "snapshot_builder.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "stalltop/model/coverage.h"
#include "stalltop/proc/system.h"
#include "stalltop/proc/task.h"

#define SECONDS_PER_NS 1e-9

/* A CPU clock lags by up to a tick, so coverage cannot be judged by less CPU time than this. */
#define JUDGEABLE_NS UINT64_C(20000000)

/* perf's clock sees as little as half of a task that only wakes and sleeps. Far less than that
 * means lost counters: the kernel takes them away when a program gains privileges. */
#define LOST_BELOW 0.25
#define MISSING_THREAD_BELOW 0.9

/* The threads that have counters are the lasting and the busy ones. With less than this share of
 * the CPU time, they say too little about the others. */
#define THREADS_STAND_FOR_ALL_FROM 0.5

/* Threads that switch too often to be counted are unlike the rest, so fewer may be missing. */
#define SKIPPED_UP_TO 0.1

#define WORTH_SPARING_CPUS 0.05

/* The windows of a process's light threads. */
struct light_windows {
	struct readings readings;
	size_t seen;		     /* How many of the threads ran in theirs. */
	uint64_t seen_ns, missed_ns; /* The CPU time of those, and of the others. */
};

/* What one task's counters saw in the interval, and how much of its CPU time that covers. */
struct coverage {
	struct readings readings;
	bool complete;	/* Every thread was counted all of the time. */
	bool part_time; /* The task was left uncounted on purpose. */
	bool exempt;	/* It is counted whatever that costs. */
	uint64_t covered_ns;
	uint64_t skipped_ns; /* The CPU time of part-time threads that were not counted at all. */
	uint64_t light_below_ns;
	struct light_windows light;
	double switches;      /* That the counters covered. */
	uint64_t software_ns; /* The time that the plan's software groups covered. */
	enum quality refusal;
};

static bool falls_short(uint64_t counted_ns, uint64_t ran_ns, double least)
{
	return ran_ns != DELTA_UNKNOWN && ran_ns > JUDGEABLE_NS &&
	       (double)counted_ns < least * (double)ran_ns;
}

/* Scales `ran_ns` to the part of the interval in which the counters were open. They can be opened
 * well into the interval, as after loading BPF. */
static uint64_t since_opening(const struct attachment *attachment, uint64_t ran_ns, uint64_t now_ns)
{
	if (attachment->opened_ns <= attachment->reviewed_ns)
		return ran_ns;
	return (uint64_t)((double)ran_ns * (double)(now_ns - attachment->opened_ns) /
			  (double)(now_ns - attachment->reviewed_ns));
}

static void stretch(struct readings *readings, double factor)
{
	for (size_t i = 0; i < readings->count; i++)
		readings->list[i].enabled_ns =
			(uint64_t)(fmax(factor, 1) * (double)readings->list[i].enabled_ns);
}

/* A window stands for all of its task's CPU time, like a multiplexed group. Otherwise the threads
 * that are counted all the time would outweigh the others in a process's ratios. */
static void add_window(struct coverage *coverage, struct attachment *attachment, uint64_t ran_ns)
{
	const bool light = attachment->counters && ran_ns < coverage->light_below_ns;
	struct light_windows *pool = &coverage->light;
	struct readings window = { 0 };

	if (task_counters_read(attachment->counters, &window) && window.enabled_ns > 0) {
		const uint64_t whole_ns = ran_ns == DELTA_UNKNOWN ? window.enabled_ns : ran_ns;

		stretch(&window, (double)whole_ns / (double)window.enabled_ns);
		readings_add_all(light ? &pool->readings : &coverage->readings, &window);
		coverage->readings.enabled_ns += window.enabled_ns;
		coverage->readings.running_ns += window.running_ns;
		coverage->covered_ns += whole_ns;
		pool->seen += light;
		pool->seen_ns += light ? whole_ns : 0;
	} else if (ran_ns != DELTA_UNKNOWN) {
		*(light ? &pool->missed_ns : &coverage->skipped_ns) += ran_ns;
	}
	free(window.list);
}

/* It is chance whether a light thread runs in its window, so those that did stand for the rest. */
static void add_light_windows(struct coverage *coverage)
{
	struct light_windows *pool = &coverage->light;

	if (pool->seen >= POOL_FEWEST_MEMBERS && pool->seen_ns > 0) {
		stretch(&pool->readings, 1 + (double)pool->missed_ns / (double)pool->seen_ns);
		coverage->covered_ns += pool->missed_ns;
	} else {
		coverage->skipped_ns += pool->missed_ns;
	}
	readings_add_all(&coverage->readings, &pool->readings);
	free(pool->readings.list);
}

/* Reads one set of counters. Closes them if they have stopped, so that they are opened again. */
static void add_attachment(struct coverage *coverage, struct attachment *attachment,
			   uint64_t ran_ns, struct value switches, uint64_t now_ns)
{
	const uint64_t before_ns = coverage->readings.enabled_ns;

	coverage->part_time |= attachment->part_time;
	coverage->exempt |= attachment->exempt;
	coverage->switches += switch_budget_covered(attachment, value_or_zero(switches));
	if (!attachment->counters)
		coverage->refusal = quality_worst(coverage->refusal, attachment->refusal);
	if (attachment->part_time)
		add_window(coverage, attachment, ran_ns);
	if (attachment->part_time || !attachment->counters || ran_ns == 0)
		return;

	const bool works = task_counters_read(attachment->counters, &coverage->readings);
	const uint64_t enabled_ns = coverage->readings.enabled_ns - before_ns;
	const double least =
		attachment->counters->may_miss_threads ? MISSING_THREAD_BELOW : LOST_BELOW;
	const bool lost = falls_short(enabled_ns, ran_ns, least);
	const uint64_t covered_ns = !works || lost || ran_ns == DELTA_UNKNOWN ? enabled_ns : ran_ns;
	const uint64_t open_ns = since_opening(attachment, covered_ns, now_ns);

	coverage->covered_ns += covered_ns;
	coverage->software_ns += MAX(open_ns, enabled_ns);
	coverage->complete = works && !lost;
	/* Opening many groups takes a part of the interval, and would do so again in each one. */
	if (!works ||
	    (lost && falls_short(enabled_ns, since_opening(attachment, ran_ns, now_ns), least)))
		task_counters_close(&attachment->counters);
}

/* Returns the CPU time of `thread`, or of the process if that is NULL. It can be DELTA_UNKNOWN. */
static uint64_t task_ran_ns(const struct process *process, const struct thread *thread)
{
	if (!thread || process->ran_ns == DELTA_UNKNOWN)
		return process->ran_ns;
	return thread->gone ? DELTA_UNKNOWN : thread->cpu_ns.delta;
}

/* Reads the counters of `thread`, or of the whole process if that is NULL. */
static struct coverage coverage_read(struct process *process, struct thread *thread,
				     struct value switches, uint64_t now_ns)
{
	struct coverage coverage = { 0 };
	const bool by_threads = !thread && !process->attachment.counters;
	uint64_t attached_ns = 0;

	add_attachment(&coverage, attachment_of(process, thread), task_ran_ns(process, thread),
		       switches, now_ns);
	if (!by_threads || process->ran_ns == 0)
		return coverage;
	coverage.light_below_ns = (uint64_t)(HEAVY_MEMBER_SHARE * (double)process_ran_ns(process));
	for (size_t i = 0; i < process->threads.count; i++) {
		struct thread *part = &process->threads.list[i];

		attached_ns += part->attachment.counters ? thread_ran_ns(part) : 0;
		add_attachment(&coverage, &part->attachment, task_ran_ns(process, part),
			       delta_counter_value(&part->switches, 1), now_ns);
	}
	add_light_windows(&coverage);
	coverage.complete &= process->threads.count == 1;
	if (falls_short(MAX(attached_ns, coverage.covered_ns), process->ran_ns,
			THREADS_STAND_FOR_ALL_FROM) ||
	    (double)coverage.skipped_ns > SKIPPED_UP_TO * (double)process->ran_ns) {
		coverage.complete = false;
		coverage.covered_ns = coverage.readings.count = 0;
	}
	return coverage;
}

/* Overrides figures from /proc with those of the task-clock group, which include exited threads. */
static void take_software_figures(struct value *figures, struct coverage *coverage,
				  const struct plan *plan)
{
	const struct reading sum = readings_sum(&coverage->readings, plan->group_count);

	figures[FIGURE_FAULTS] = value_measured((double)sum.counts[SOFTWARE_FAULTS]);
	figures[FIGURE_SWITCHES] = value_measured((double)sum.counts[SOFTWARE_SWITCHES]);
	figures[FIGURE_MIGRATIONS] = value_measured((double)sum.counts[SOFTWARE_MIGRATIONS]);
	coverage->switches = figures[FIGURE_SWITCHES].number;
}

/* Drops the drill-down of a task that did nearly all of its work before that began. */
static void drop_brief_drilldown(struct readings *readings, const struct plan *plan)
{
	uint64_t counted_ns = 0;
	size_t kept = 0;

	for (size_t group = 0; group < plan->group_count; group++)
		if (group_is_multiplexed(&plan->groups[group]))
			counted_ns += readings_sum(readings, group).running_ns;
	if ((double)counted_ns >= MIN_ENABLED_SHARE * (double)readings->enabled_ns)
		return;
	for (size_t i = 0; i < readings->count; i++)
		if (readings->list[i].group >= plan->group_count ||
		    !group_is_multiplexed(&plan->groups[readings->list[i].group]))
			readings->list[kept++] = readings->list[i];
	readings->count = kept;
}

/* Takes over the readings of the task's BPF entry, and overrides its figures from /proc. */
static struct coverage coverage_from_bpf(const struct snapshot_builder *builder,
					 const struct process *process, struct task_sample *task,
					 uint64_t ran_ns)
{
	const struct process *holder = process_table_find(builder->refresh->table, task->id.pid);
	/* If the PID has been reused, the entry that has not exited is the new process's. */
	struct bpf_task *bpf_task = bpf_counts_find(&builder->placement->bpf_counts, task->id.pid,
						    task->id.tid, holder && holder != process);
	struct coverage coverage = { 0 };

	if (!bpf_task || bpf_task->claimed)
		return coverage;
	bpf_task->claimed = true;
	coverage.readings = bpf_task->readings;
	bpf_task->readings = (struct readings){ 0 };
	drop_brief_drilldown(&coverage.readings, builder->placement->plan);

	/* It falls short if the BPF program was loaded within the interval, or its map was full. */
	coverage.complete = !falls_short(bpf_task->totals.cpu_ns, ran_ns, MISSING_THREAD_BELOW);
	coverage.covered_ns =
		coverage.complete && ran_ns != DELTA_UNKNOWN ? ran_ns : bpf_task->totals.cpu_ns;
	if (coverage.complete) {
		task->figures[FIGURE_FAULTS] = value_measured((double)bpf_task->totals.faults);
		task->figures[FIGURE_SWITCHES] = value_measured((double)bpf_task->totals.switches);
	}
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
	if (coverage->part_time && plan->counters == COUNTERS_SOFTWARE)
		return value_measured(0);
	if (coverage->skipped_ns > 0)
		return value_absent(QUALITY_TOO_FEW);
	return value_known(cpu) && cpu.number == 0 ? cpu : value_absent(QUALITY_PENDING);
}

bool task_is_worth_sparing(const struct task_sample *task, const struct snapshot *snapshot)
{
	return !task->self && value_or_zero(task->figures[FIGURE_CPU_SECONDS]) >=
				      WORTH_SPARING_CPUS * ns_to_seconds(snapshot->interval_ns);
}

static void count_switches(struct snapshot_builder *builder, const struct coverage *coverage,
			   const struct task_sample *task)
{
	struct snapshot *snapshot = builder->refresh->snapshot;
	const bool bpf = builder->placement->bpf;
	const double cpu_seconds = task->figures[FIGURE_CPU_SECONDS].number;
	const double switches =
		bpf ? value_or_zero(task->figures[FIGURE_SWITCHES]) : coverage->switches;

	builder->instrumented_switches += switches;
	if (!task_is_worth_sparing(task, snapshot))
		return;
	builder->part_time += coverage->part_time && ns_to_seconds(coverage->readings.enabled_ns) <
							     MIN_ENABLED_SHARE * cpu_seconds;
	if ((bpf || coverage->exempt) &&
	    switches / cpu_seconds > builder->most_taxed_switches_per_cpu_s) {
		builder->most_taxed_switches_per_cpu_s = switches / cpu_seconds;
		builder->most_taxed = arena_strdup(&snapshot->arena, task->name);
	}
}

/* Adds the task to the builder's results. */
static void count_outcome(struct snapshot_builder *builder, const struct coverage *coverage,
			  const struct task_sample *task)
{
	const enum quality quality = task->figures[FIGURE_COVERED_SECONDS].quality;

	count_switches(builder, coverage, task);
	if (!task->ran || builder->placement->spec.descriptors == 0 ||
	    !task_filter_matches(&builder->refresh->demand->filter, task))
		return;
	builder->guests += quality == QUALITY_GUEST_EXCLUDED;
	builder->denied += quality == QUALITY_DENIED;
	builder->without_descriptors += quality == QUALITY_NO_DESCRIPTORS;
	builder->not_scheduled +=
		coverage->readings.running_ns == 0 && coverage->readings.enabled_ns > JUDGEABLE_NS;
}

static void add_counted_task(struct snapshot_builder *builder, struct task_sample *task,
			     struct coverage *coverage, bool runs_guest)
{
	const struct plan *plan = builder->placement->plan;
	struct value *figures = task->figures;

	if (!value_known(figures[FIGURE_CPU_SECONDS]) && coverage->complete) {
		figures[FIGURE_CPU_SECONDS] = value_measured(ns_to_seconds(coverage->covered_ns));
		task->ran = coverage->covered_ns > 0;
	}
	/* System time comes in whole ticks. */
	if (value_known(figures[FIGURE_CPU_SECONDS]))
		figures[FIGURE_SYS_SECONDS].number = fmin(figures[FIGURE_SYS_SECONDS].number,
							  figures[FIGURE_CPU_SECONDS].number);

	figures[FIGURE_COVERED_SECONDS] = covered_seconds(coverage, task, plan);
	/* What is left of a VM is mostly its exits, which say nothing about the guest. */
	if (value_known(figures[FIGURE_COVERED_SECONDS]) && runs_guest)
		figures[FIGURE_COVERED_SECONDS] = value_absent(QUALITY_GUEST_EXCLUDED);
	count_outcome(builder, coverage, task);

	if (plan->group_count > 0 && coverage->readings.count > 0 &&
	    value_known(figures[FIGURE_COVERED_SECONDS])) {
		const uint64_t ran_ns =
			(uint64_t)(value_or_zero(figures[FIGURE_CPU_SECONDS]) / SECONDS_PER_NS);

		/* Software groups are scaled by the part of the CPU time that they covered. */
		for (size_t i = 0; i < coverage->readings.count; i++) {
			struct reading *reading = &coverage->readings.list[i];

			if (reading->group < plan->group_count &&
			    plan->groups[reading->group].software) {
				reading->running_ns = coverage->software_ns;
				reading->enabled_ns = MAX(ran_ns, coverage->software_ns);
			}
		}
		drilldowns_add_readings(&builder->placement->drilldowns, task, &coverage->readings);
		task->readings = coverage->readings.list;
		task->reading_count = coverage->readings.count;
	}
	if (!builder->refresh->demand->cgroups)
		task->cgroup = NULL;
	snapshot_add_task(builder->refresh->snapshot, task);
	free(coverage->readings.list);
}

/* Scales up a sum over threads that account for only a part of the process's CPU time. */
static void extrapolate(struct value *sum, const struct process *process, uint64_t explained_ns)
{
	const double explained = (double)explained_ns / (double)process->ran_ns;
	const bool partial =
		explained < 0.9 && (process->ran_ns > JUDGEABLE_NS || explained_ns == 0);

	if (partial || !process->threads.all_read)
		sum->quality = quality_worst(sum->quality, QUALITY_SCALED);
	if (partial && explained >= 0.1)
		sum->number /= explained;
	else if (partial && sum->quality != QUALITY_DENIED)
		*sum = value_absent(QUALITY_TOO_FEW);
}

/* Sets the amounts that /proc keeps only for each thread, and returns which figures those are. */
static figure_mask sum_threads(struct value *figures, const struct thread *threads, size_t count)
{
	struct value runq = value_measured(0), switches = runq;
	figure_mask set = figure_bit(FIGURE_RUNQ_SECONDS) | figure_bit(FIGURE_SWITCHES);

	for (size_t i = 0; i < count; i++) {
		value_add(&runq, delta_counter_value(&threads[i].runq_ns, SECONDS_PER_NS));
		value_add(&switches, delta_counter_value(&threads[i].switches, 1));
	}
	figures[FIGURE_RUNQ_SECONDS] = runq;
	figures[FIGURE_SWITCHES] = switches;
	for (size_t row = 0; row < PROC_FIGURE_COUNT; row++) {
		struct value *sum = &figures[proc_figures[row].figure];

		if (!proc_figure_is_total(row))
			continue;
		*sum = value_measured(0);
		for (size_t i = 0; i < count; i++)
			value_add(sum, thread_total(&threads[i], row));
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

	/* The process's own total is better than the sum, because it includes exited threads. */
	for (size_t row = 0; row < PROC_FIGURE_COUNT; row++)
		if (proc_figure_is_total(row) && !proc_figures[row].per_thread_only)
			task.figures[proc_figures[row].figure] = process_total(process, row);
	return task;
}

static struct task_sample thread_sample(const struct process *process, const struct thread *thread)
{
	struct task_sample task = process_identity(process, thread);
	const uint64_t ran_ns = task_ran_ns(process, thread);

	if (ran_ns != DELTA_UNKNOWN) {
		set_amounts(&task, ran_ns, &thread->sys_ticks, &thread->faults);
		sum_threads(task.figures, thread, 1);
	} else if (process->ran_ns == 0) {
		task_sample_zero_amounts(&task);
	}
	return task;
}

static struct value children_seconds(uint64_t children_ns)
{
	return children_ns == DELTA_UNKNOWN ? value_absent(QUALITY_PENDING)
					    : value_measured(ns_to_seconds(children_ns));
}

/* Adds `thread`, or the whole process if that is NULL. */
static void add_task(struct snapshot_builder *builder, struct process *process,
		     struct thread *thread, uint64_t children_ns)
{
	const struct counter_placement *placement = builder->placement;
	const uint64_t now_ns = builder->refresh->now_ns;
	struct task_sample task = process_identity(process, thread);
	struct coverage coverage;
	bool *reported = thread ? &thread->reported : &process->reported;

	/* Under BPF, the last interval of a task that has exited goes into the sum for its name.
	 * Its own sample has no amounts, and only reports the exit. */
	if (placement->bpf && task.exited && (task.state != 'Z' || task.ran) && !process->named) {
		task.ran = false;
		if (*reported)
			snapshot_add_task(builder->refresh->snapshot, &task);
		return;
	}

	task = thread ? thread_sample(process, thread) : process_sample(process);
	task.figures[FIGURE_CHILDREN_SECONDS] = children_seconds(children_ns);
	if (!task_has_schedstat())
		task.figures[FIGURE_RUNQ_SECONDS] = task.figures[FIGURE_SWITCHES] =
			value_absent(QUALITY_UNSUPPORTED);
	if (placement->bpf) {
		coverage = coverage_from_bpf(builder, process, &task, task_ran_ns(process, thread));
	} else {
		coverage = coverage_read(process, thread, task.figures[FIGURE_SWITCHES], now_ns);
		if (coverage.complete && group_spec_has_figures(&placement->spec))
			take_software_figures(task.figures, &coverage, placement->plan);
	}
	/* Under BPF, the user's software events are still counted on the task itself. */
	if (placement->bpf && placement->on_cpus && placement->spec.software_count > 0) {
		const struct coverage software =
			coverage_read(process, thread, task.figures[FIGURE_SWITCHES], now_ns);

		readings_add_all(&coverage.readings, &software.readings);
		coverage.software_ns = software.software_ns;
		free(software.readings.list);
	}
	*reported = true;

	/* It is remembered, because the last counts of a VM are read after it has gone. */
	bool *runs_guest = thread ? &thread->runs_guest : &process->runs_guest;

	if (builder->guests_left_out && coverage.readings.count > 0 && !*runs_guest)
		*runs_guest = task_runs_guest(task.id.pid, task.id.tid);
	add_counted_task(builder, &task, &coverage, builder->guests_left_out && *runs_guest);
}

static void add_threads(struct snapshot_builder *builder, struct process *process, bool even_idle)
{
	const struct thread *hottest = NULL;

	process_hottest_threads(process, &hottest, 1, false);
	process->reported = true;
	for (size_t i = 0; i < process->threads.count; i++) {
		struct thread *thread = &process->threads.list[i];
		const bool exited = thread->gone || process->identity.exited;
		const bool zombie = !thread->gone && thread->state == 'Z';

		thread->reported |= zombie && even_idle;
		if (thread->name &&
		    (thread_ran_ns(thread) > 0 || (exited ? thread->reported : even_idle)))
			add_task(builder, process, thread,
				 thread == hottest ? process->children_ns : 0);
	}
}

void snapshot_builder_add_tasks(struct snapshot_builder *builder)
{
	struct process_table *table = builder->refresh->table;
	const struct demand *demand = builder->refresh->demand;
	const uint64_t tolerance_ns =
		interval_tolerance_ns(builder->refresh->snapshot->interval_ns);

	for (size_t i = 0; i < table->count; i++) {
		struct process *process = table->processes[i];
		const struct task_sample *identity = &process->identity;
		const bool even_idle = demand->idle || process->ancestor || process->named;

		/* Under BPF, all the counts were taken before the scan. */
		if (!builder->placement->bpf)
			process_table_catch_up(table, process, tolerance_ns);
		process_read_threads(process, builder->refresh);
		/* A zombie is described again in each scan, and is listed like an idle process. */
		process->reported |= identity->state == 'Z' && even_idle;
		if (!identity->ran && !(identity->exited ? process->reported : even_idle))
			continue;
		if (demand->threads)
			add_threads(builder, process, even_idle);
		else
			add_task(builder, process, NULL, process->children_ns);
	}

	const struct process *inspected = process_table_find(table, demand->inspected.pid);
	const struct thread *hottest[HOTTEST_THREADS];
	const size_t count = process_hottest_threads(inspected, hottest, HOTTEST_THREADS, false);

	for (size_t i = 0; i < count; i++) {
		const struct task_sample thread = thread_sample(inspected, hottest[i]);

		snapshot_add_inspected_thread(builder->refresh->snapshot, &thread);
	}
}
