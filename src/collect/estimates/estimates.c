/* Starts and stops the table's sampler, and moves its records on through the router to the rows. */
#include "estimates.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "../thread_timers.h"
#include "cpu_timers.h"
#include "router.h"
#include "rows.h"
#include "stalltop/metric/event_choice.h"
#include "stalltop/perf/switch_cost.h"
#include "stalltop/proc/system.h"

/* Sampling stops once nothing has been busy for this long. */
#define QUIET_NS (3 * NS_PER_S)
/* Less CPU time than this in an interval starts no sampling. The second is for the machine's
 * total, which is counted in ticks. */
#define MIN_PROGRAM_SECONDS 0.005
#define MIN_UNSEEN_SECONDS 0.08

/* A CPU that went offline has lost its timer for good, so all are opened again now and then. */
#define REOPEN_NS (60 * NS_PER_S)

/* Slow timers are polled less often, since a poll visits every CPU. The smallest ring holds 22. */
#define SAMPLES_PER_POLL 12

/* A worker that has been idle for this long gets no timer. */
#define IDLE_PROCESS_NS (30 * NS_PER_S)
/* With the samples themselves, this keeps a program's slowdown near 1%. */
#define SWITCH_SHARE 0.005
/* Hardware counters slow the same switches, so timers get what those leave of 1%. */
#define SWITCH_SHARE_BESIDE_COUNTERS (0.01 - SWITCH_TAX_PLANNED)

/* Counters judge every program, so beside them only those with this much of a CPU are sampled. */
#define BUSY_PROGRAM_CPUS 0.1

/* Looking for newly busy processes reads every process's clock once more. */
#define NEWCOMER_NS (50 * NS_PER_MS)
#define NEWCOMER_MAX_SCANNED 2000

struct estimates {
	const struct machine *machine;
	const struct metrics *metrics;
	const struct refresh *refresh;
	bool wanted;
	pid_t launching; /* A command that is about to start, and may be over by the first refresh.
			  */
	int skid_check;	 /* The last result of observer_check(), or -EAGAIN before the first. */
	uint64_t checked_ns;
	bool waits_for_counts; /* A newcomer is sampled from the refresh that gives it counters. */

	struct sampler *sampler; /* NULL while the machine is quiet. */
	bool on_threads;	 /* Whole CPUs have been refused. */
	bool has_sampled_cpus, kernel_sampled;
	bool suspended; /* There are no timers, because the budget is exhausted. */
	cpu_set_t isolated;
	struct cpu_timers cpu_timers;
	struct thread_timers thread_timers;
	uint64_t busy_ns, polled_ns;
	/* When sampling began in this interval. Its samples all get this time, and so age together.
	 */
	uint64_t began_ns;

	struct evidence_table evidence;
	struct sample_router router;
};

struct estimates *estimates_new(const struct collect_options *options,
				const struct refresh *refresh, size_t descriptors)
{
	struct estimates *estimates = xcalloc(1, sizeof(*estimates));

	estimates->machine = options->machine;
	estimates->metrics = options->cpu_events->metrics;
	estimates->refresh = refresh;
	estimates->wanted = options->estimates;
	estimates->launching = options->launched;
	estimates->skid_check = -EAGAIN;
	estimates->thread_timers =
		(struct thread_timers){ SAMPLING_PERIOD_NS, .descriptors = descriptors,
					.sample_children = true, .infer_kernel = true,
					.avoided = &estimates->isolated };
	estimates->router =
		(struct sample_router){ refresh, &estimates->evidence, .workers = workers_new() };
	sysfs_read_isolated_cpus(&estimates->isolated);
	return estimates;
}

static void stop(struct estimates *estimates)
{
	sampler_free(estimates->sampler);
	estimates->sampler = NULL;
	cpu_timers_clear(&estimates->cpu_timers);
	thread_timers_clear(&estimates->thread_timers);
	router_clear(&estimates->router);
	evidence_clear(&estimates->evidence);
}

void estimates_free(struct estimates *estimates)
{
	if (!estimates)
		return;
	stop(estimates);
	workers_free(estimates->router.workers);
	free(estimates);
}

bool estimates_are_made(const struct estimates *estimates)
{
	return estimates->wanted && estimates->refresh->spec->plan->counters != COUNTERS_PROC;
}

/* Sets which programs are sampled, and what their timers may cost. */
static void follow_plan(struct estimates *estimates)
{
	const struct plan *plan = estimates->refresh->spec->plan;
	const struct demand *demand = estimates->refresh->demand;
	const bool named =
		demand->filter.pid_count > 0 || demand->inspected.pid || demand->inspected_program;
	const bool counted = metrics_count_memory_stalls(estimates->metrics, plan);

	estimates->waits_for_counts =
		counted && estimates->refresh->snapshot->engine == ENGINE_TASK;
	estimates->evidence.lightest_cpus = estimates->thread_timers.min_cpus =
		counted && !named ? BUSY_PROGRAM_CPUS : LIGHTEST_PROGRAM_CPUS;
	estimates->thread_timers.switch_share =
		plan->counters == COUNTERS_HARDWARE ? SWITCH_SHARE_BESIDE_COUNTERS : SWITCH_SHARE;
	if (!estimates->sampler)
		estimates->evidence.min_cpus = estimates->evidence.lightest_cpus;
}

static void open_sampler(struct estimates *estimates)
{
	/* Whoever may sample a CPU may sample the kernel. */
	estimates->kernel_sampled =
		!estimates->on_threads || estimates->refresh->spec->plan->kernel_mode;
	estimates->sampler = sampler_new(&(struct sampler_options){
		estimates->machine, estimates->kernel_sampled,
		.register_mask = observer_register_mask, .avoided = &estimates->isolated });
}

/* Gives the sampler its targets. If whole CPUs are refused, it is replaced by one for threads. Once
 * they have been sampled, a lack of memory or descriptors only waits for the next refresh. */
static void place_timers(struct estimates *estimates)
{
	if (estimates->suspended)
		return;
	if (!estimates->on_threads) {
		const int result = cpu_timers_open(&estimates->cpu_timers, estimates->sampler,
						   &estimates->isolated, clock_now_ns());

		estimates->has_sampled_cpus |= result == 0;
		if (estimates->has_sampled_cpus && quality_after_open(result) != QUALITY_DENIED)
			return;
		estimates->on_threads = true;
		sampler_free(estimates->sampler);
		open_sampler(estimates);
	}
	thread_timers_apply(&estimates->thread_timers, estimates->sampler);
}

static void start(struct estimates *estimates)
{
	struct error failure;

	estimates->busy_ns = estimates->refresh->now_ns;
	/* An inconclusive skid check is repeated at most once in each refresh. */
	if (estimates->sampler || estimates->checked_ns == estimates->refresh->now_ns)
		return;
	estimates->skid_check = observer_check(estimates->machine, &failure);
	if (estimates->skid_check == -EAGAIN) {
		estimates->checked_ns = estimates->refresh->now_ns;
		return;
	}
	estimates->polled_ns = estimates->began_ns = clock_now_ns();
	open_sampler(estimates);
	place_timers(estimates);
}

static void route_records(struct estimates *estimates, uint64_t now_ns)
{
	struct records records = sampler_take(estimates->sampler);
	struct decoded_record record;

	for (size_t i = 0; i < records.count; i++)
		if (records_decode(records.list[i], &record))
			cpu_timers_count(
				&estimates->cpu_timers, &record.sample,
				router_add(&estimates->router, &record, estimates->began_ns),
				now_ns);
	records_free(&records);
}

static void poll_sampler(struct estimates *estimates)
{
	const uint64_t now_ns = clock_now_ns(), elapsed_ns = now_ns - estimates->polled_ns;
	const struct sampling_budget *budget = &estimates->evidence.budget;
	const uint64_t toggle_ns = estimates->thread_timers.next_ns;

	evidence_advance(&estimates->evidence, elapsed_ns,
			 estimates->on_threads ? SAMPLING_PERIOD_NS
					       : estimates->cpu_timers.period_ns,
			 estimates->refresh->demand->interval_ns);
	route_records(estimates, now_ns);
	estimates->polled_ns = now_ns;
	estimates->cpu_timers.strained = budget->strained;
	if (estimates->suspended) {
		estimates->suspended = !sampling_budget_has_reserve(budget);
		place_timers(estimates);
	} else if (sampling_budget_is_exhausted(budget)) {
		estimates->suspended = true;
		sampler_set_targets(estimates->sampler, NULL, 0);
	} else if (!estimates->on_threads) {
		cpu_timers_adjust(&estimates->cpu_timers, estimates->sampler, elapsed_ns, now_ns);
	} else if (toggle_ns && now_ns >= toggle_ns) {
		place_timers(estimates);
	}
}

static void charge_since(struct estimates *estimates, uint64_t before_ns)
{
	sampling_budget_charge(&estimates->evidence.budget,
			       clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
}

uint64_t estimates_next_tick_ns(const struct estimates *estimates)
{
	const uint64_t slow_ns =
		estimates->on_threads ? 0 : SAMPLES_PER_POLL * estimates->cpu_timers.period_ns;
	const uint64_t poll_ns = estimates->polled_ns + MAX(SAMPLER_POLL_MS * NS_PER_MS, slow_ns);
	const uint64_t toggle_ns = estimates->suspended ? 0 : estimates->thread_timers.next_ns;

	if (!estimates->sampler)
		return 0;
	return toggle_ns ? MIN(poll_ns, toggle_ns) : poll_ns;
}

void estimates_tick(struct estimates *estimates)
{
	if (!estimates->sampler)
		return;

	const uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	poll_sampler(estimates);
	if (router_dispatch(&estimates->router, false))
		workers_start(estimates->router.workers);
	charge_since(estimates, before_ns);
}

void estimates_catch_up(struct estimates *estimates)
{
	const struct refresh *refresh = estimates->refresh;
	const bool filtered = task_filter_is_set(&refresh->demand->filter);
	size_t count = 0;

	if (estimates->waits_for_counts)
		return;
	if (!estimates->on_threads && (refresh->demand->filter.launched || !filtered))
		start(estimates);
	if (!estimates->on_threads || filtered || refresh->table->scan.count > NEWCOMER_MAX_SCANNED)
		return;

	pid_t *pids = pid_scan_peek(&refresh->table->scan, NEWCOMER_NS, &count);
	const size_t before = estimates->thread_timers.count;
	uid_t owner;

	for (size_t i = 0; i < count; i++)
		if (pids[i] != getpid() && proc_find_owner(pids[i], &owner) && owner == geteuid())
			thread_timers_add_process(&estimates->thread_timers, pids[i]);
	free(pids);
	if (estimates->thread_timers.count > before)
		start(estimates);
	if (estimates->thread_timers.count > before && estimates->sampler)
		place_timers(estimates);
}

void estimates_follow_scan(struct estimates *estimates)
{
	const struct refresh *refresh = estimates->refresh;

	if (estimates_are_made(estimates))
		follow_plan(estimates);
	if (!estimates_are_made(estimates) ||
	    (estimates->on_threads &&
	     estimates->kernel_sampled != refresh->spec->plan->kernel_mode))
		stop(estimates);
	if (!estimates->sampler)
		return;

	const uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	sampler_infer_kernel_time(estimates->sampler);
	poll_sampler(estimates);
	estimates->began_ns = refresh->now_ns;
	router_follow_scan(&estimates->router);
	if (refresh->snapshot->engine == ENGINE_TASK)
		short_lived_publish(&estimates->router.short_lived, refresh,
				    estimates->kernel_sampled);
	short_lived_clear(&estimates->router.short_lived);
	charge_since(estimates, before_ns);
}

/* Returns why the task cannot be sampled, or QUALITY_MEASURED. */
static enum quality refusal_of(const struct estimates *estimates, const struct task_sample *task)
{
	const struct value cpu = task->figures[FIGURE_LAST_CPU];

	if (task->figures[FIGURE_COVERED_SECONDS].quality == QUALITY_DENIED ||
	    (estimates->on_threads && geteuid() != 0 && task->uid != geteuid()))
		return QUALITY_DENIED;
	if (value_known(cpu) && cpu.number < CPU_SETSIZE &&
	    CPU_ISSET((size_t)cpu.number, &estimates->isolated))
		return QUALITY_UNSUPPORTED;
	return QUALITY_MEASURED;
}

static bool is_selected(const struct task_sample *task, const struct demand *demand)
{
	return !task->self && task_filter_matches(&demand->filter, task);
}

struct estimated_member {
	uint64_t program;
	struct task_sample *task;
};

static int compare_members(const void *left, const void *right)
{
	const struct estimated_member *a = left, *b = right;

	return COMPARE(a->program, b->program);
}

/* Sets the figures of one program's tasks. Returns whether it is busy enough to be sampled. */
static bool estimate_program(const struct estimates *estimates,
			     const struct estimated_member *members, size_t count)
{
	const struct refresh *refresh = estimates->refresh;
	const struct program_evidence *program =
		evidence_find(&estimates->evidence, members->program);
	struct task_sample **tasks = xcalloc(count, ELEMENT_SIZE(tasks));
	double seconds = 0, unsampled_seconds = 0, children_seconds = 0;

	for (size_t i = 0; i < count; i++) {
		const struct value *figures = members[i].task->figures;

		tasks[i] = members[i].task;
		seconds += value_or_zero(figures[FIGURE_CPU_SECONDS]);
		children_seconds += value_or_zero(figures[FIGURE_CHILDREN_SECONDS]);
		if (estimates->sampler && !estimates->kernel_sampled)
			unsampled_seconds += value_or_zero(figures[FIGURE_SYS_SECONDS]);
	}

	const double interval_s = ns_to_seconds(refresh->interval_ns);
	const bool judged =
		seconds - unsampled_seconds >= estimates->evidence.min_cpus * interval_s;
	const enum quality awaited =
		quality_worst(thread_timers_refusal(&estimates->thread_timers), QUALITY_PENDING);

	if (program && program->recent.count > 0)
		rows_estimate_tasks(program, tasks, count, refresh->snapshot, refresh->now_ns);
	else
		for (size_t i = 0; judged && i < count; i++)
			estimate_set_absent(tasks[i], tasks[i]->exited || tasks[i]->summed
							      ? QUALITY_TOO_FEW
							      : awaited);
	free(tasks);
	return seconds + children_seconds >=
	       MAX(estimates->evidence.lightest_cpus * interval_s, MIN_PROGRAM_SECONDS);
}

/* Returns whether any program is busy enough to be sampled. */
static bool estimate_tasks(const struct estimates *estimates)
{
	struct snapshot *snapshot = estimates->refresh->snapshot;
	struct estimated_member *members = NULL;
	size_t count = 0;
	bool busy = false;

	for (size_t i = 0; i < snapshot->task_count; i++) {
		struct task_sample *task = &snapshot->tasks[i];
		const enum quality refusal = refusal_of(estimates, task);

		estimate_set_absent(task, quality_worst(refusal, QUALITY_TOO_FEW));
		if (task->ran && refusal == QUALITY_MEASURED &&
		    is_selected(task, estimates->refresh->demand))
			*ARRAY_PUSH(members, count) =
				(struct estimated_member){ task_sample_program(task), task };
	}
	ARRAY_SORT(members, count, compare_members);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && members[end].program == members[first].program)
			end++;
		busy |= estimate_program(estimates, &members[first], end - first);
	}
	free(members);
	return busy;
}

/* Returns whether the machine was busy with tasks that have no row, which CPU timers would see. */
static bool has_unseen_work(const struct estimates *estimates)
{
	const struct snapshot *snapshot = estimates->refresh->snapshot;
	double seconds = value_or_zero(snapshot->system.busy_seconds);

	for (size_t i = 0; i < snapshot->task_count; i++)
		seconds -= value_or_zero(snapshot->tasks[i].figures[FIGURE_CPU_SECONDS]);
	return !estimates->on_threads && !snapshot->system.partial &&
	       !task_filter_is_set(&estimates->refresh->demand->filter) &&
	       seconds >=
		       MAX(estimates->evidence.lightest_cpus * ns_to_seconds(snapshot->interval_ns),
			   MIN_UNSEEN_SECONDS);
}

static void choose_threads(struct estimates *estimates)
{
	const struct refresh *refresh = estimates->refresh;
	const struct demand *demand = refresh->demand;
	const struct process **processes = NULL;
	size_t count = 0;

	for (size_t i = 0; i < refresh->table->count; i++) {
		const struct process *process = refresh->table->processes[i];
		const struct task_sample *task = &process->identity;

		if (process->last_ran_ns &&
		    refresh->now_ns - process->last_ran_ns < IDLE_PROCESS_NS && !task->exited &&
		    process->attachment.refusal != QUALITY_DENIED &&
		    refusal_of(estimates, task) == QUALITY_MEASURED && router_wants(task, demand))
			*ARRAY_PUSH(processes, count) = process;
	}
	thread_timers_choose(&estimates->thread_timers, refresh, processes, count, 0);
	free(processes);
}

static void set_all_absent(struct snapshot *snapshot, enum quality reason)
{
	for (size_t i = 0; i < snapshot->task_count; i++)
		estimate_set_absent(&snapshot->tasks[i], reason);
	for (size_t i = 0; i < snapshot->cpu_count; i++)
		estimate_set_absent(&snapshot->cpus[i].activity, reason);
}

static void drop_what_needs_skid(struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->task_count; i++)
		estimate_without_skid(&snapshot->tasks[i]);
	for (size_t i = 0; i < snapshot->cpu_count; i++)
		estimate_without_skid(&snapshot->cpus[i].activity);
}

static void estimate_rows(struct estimates *estimates)
{
	const struct refresh *refresh = estimates->refresh;
	struct snapshot *snapshot = refresh->snapshot;
	const uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	if (router_dispatch(&estimates->router, true))
		workers_run(estimates->router.workers);
	router_dispatch(&estimates->router, false);
	evidence_judge(&estimates->evidence, estimates->machine, refresh->now_ns,
		       refresh->interval_ns);
	for (size_t i = 0; i < snapshot->cpu_count; i++)
		estimate_set_absent(&snapshot->cpus[i].activity,
				    CPU_ISSET(snapshot->cpus[i].number, &estimates->isolated)
					    ? QUALITY_UNSUPPORTED
					    : QUALITY_TOO_FEW);
	rows_estimate_cpus(&estimates->evidence, snapshot, refresh->now_ns);

	const bool busy =
		estimate_tasks(estimates) || has_unseen_work(estimates) || estimates->launching;

	if (estimates->sampler)
		charge_since(estimates, before_ns);
	else
		sampling_budget_refill(&estimates->evidence.budget, refresh->interval_ns);
	if (busy)
		start(estimates);
	else if (estimates->sampler && refresh->now_ns - estimates->busy_ns > QUIET_NS)
		stop(estimates);
	if (estimates->skid_check < 0 && estimates->skid_check != -EAGAIN)
		drop_what_needs_skid(snapshot);
}

void estimates_add(struct estimates *estimates)
{
	const struct refresh *refresh = estimates->refresh;
	const struct plan *plan = refresh->spec->plan;

	if (estimates_are_made(estimates))
		estimate_rows(estimates);
	else
		set_all_absent(refresh->snapshot,
			       estimates->wanted ? plan_absence(plan, 0, "") : QUALITY_UNSUPPORTED);

	const pid_t launching = estimates->launching;

	estimates->launching = 0;
	if (!estimates->sampler)
		return;

	const uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	if (estimates->on_threads && launching)
		thread_timers_add_launched(&estimates->thread_timers, launching);
	else if (estimates->on_threads)
		choose_threads(estimates);
	if (estimates->cpu_timers.count == 0 ||
	    clock_now_ns() - estimates->cpu_timers.listed_ns > REOPEN_NS)
		place_timers(estimates);
	charge_since(estimates, before_ns);
}
