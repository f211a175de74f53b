/* Chooses the threads that get a timer, its period, and the part of the time in which it runs. */
#include "thread_timers.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "stalltop/base/subset.h"
#include "stalltop/proc/io.h"
#include "stalltop/proc/task.h"
#include "stalltop/sampling/budget.h"

/* A random subset of this size gives a share to within three points. */
#define MAX_THREADS 256
#define MAX_INHERITED_DESCRIPTORS 1024
#define MAX_NEWCOMER_THREADS 8

/* Which threads of a pool run in one interval says little of the next. So all count as average,
 * unless they ran this many times as much. */
#define OUTSTANDING 4

/* The kernel starts and stops a thread's timer at each switch. In a VM that takes up to this. */
#define SWITCH_COST_NS 15000.0
/* A program that switches often is sampled only at the start of each cycle, at a higher rate. The
 * length is no round number, so that it does not alias with the program's own timers. */
#define CYCLE_NS (977 * NS_PER_MS)
#define SHORTEST_PERIOD_NS 100000.0

/* Timers are inherited once short-lived threads or children have this share of a process's time,
 * and until they have a tenth of that. Inheritance slows the start of each by a copy for each CPU.
 */
#define SHORT_LIVED_SHARE 0.1
#define SHORT_LIVED_MIN_NS (10 * NS_PER_MS)

/* A task's first sample comes a whole period after its birth, so an inherited period is never
 * lengthened. Past this many times the usual number of samples, the duty falls instead. */
#define INHERITED_SURPLUS 2

/* System time is sampled by ticks, which can alias with a pool's own timers. So kernel time is
 * inferred from the timers, unless their cost at each switch would add more than this to it. */
#define MAX_INFERRED_SWITCH_SHARE 0.08

struct timed_program {
	double cpu_ns, switches, threads;
	double sampled_ns; /* The time of the threads that are chosen. */
};

struct timer_candidate {
	size_t program;
	pid_t pid, tid;
	double ran_ns;
	bool inherited;
};

struct timer_choice {
	const struct thread_timers *timers;
	struct timed_program *programs;
	size_t program_count;
	struct timer_candidate *candidates;
	struct subset_item *items; /* One for each candidate. */
	size_t count;
	size_t inherited_room; /* How many more threads can have inherited timers. */
};

static uint64_t children_ns(const struct thread_timers *timers, const struct process *process)
{
	return timers->sample_children && process->children_ns != DELTA_UNKNOWN
		       ? process->children_ns
		       : 0;
}

static bool has_target(const struct thread_timers *timers, pid_t tid, enum sampling_scope least)
{
	for (size_t i = 0; i < timers->count; i++)
		if (timers->targets[i].id == tid && timers->targets[i].scope >= least)
			return true;
	return false;
}

/* Returns the CPU time that timers on the process's present threads would have missed. */
static double short_lived_ns(const struct thread_timers *timers, const struct process *process)
{
	double missed_ns = (double)process_ran_ns(process);

	for (size_t i = 0; i < process->threads.count; i++) {
		const struct thread *thread = &process->threads.list[i];

		if (thread->cpu_ns.delta == DELTA_UNKNOWN && !thread->gone)
			missed_ns = 0;
		else if (!thread->gone)
			missed_ns -= (double)thread_ran_ns(thread);
	}
	return fmax(missed_ns, 0) + (double)children_ns(timers, process);
}

static bool needs_inheritance(const struct thread_timers *timers, const struct process *process)
{
	const double missed_ns = short_lived_ns(timers, process);
	const double enough_ns = SHORT_LIVED_SHARE *
				 (double)(process_ran_ns(process) + children_ns(timers, process));

	return missed_ns >= SHORT_LIVED_MIN_NS && missed_ns >= enough_ns / 10 &&
	       (missed_ns >= enough_ns || has_target(timers, process->live_tid, SCOPE_INHERITED));
}

static bool is_avoided(const struct thread_timers *timers, pid_t tid)
{
	cpu_set_t allowed, both;

	if (!timers->avoided || CPU_COUNT(timers->avoided) == 0 ||
	    sched_getaffinity(tid, sizeof(allowed), &allowed) < 0)
		return false;
	CPU_AND(&both, &allowed, timers->avoided);
	return CPU_EQUAL(&both, &allowed);
}

static void add_candidate(struct timer_choice *choice, pid_t pid, pid_t tid, double ran_ns,
			  bool inherited)
{
	const size_t index = choice->program_count - 1;
	const double mean_ns =
		fmax(choice->programs[index].cpu_ns / choice->programs[index].threads, 1);
	const double size = ran_ns > OUTSTANDING * mean_ns ? ran_ns : mean_ns;
	size_t item_count = choice->count;

	if (is_avoided(choice->timers, tid))
		return;
	choice->inherited_room -= inherited;
	*ARRAY_PUSH(choice->candidates, choice->count) =
		(struct timer_candidate){ index, pid, tid, fmax(ran_ns, mean_ns), inherited };
	*ARRAY_PUSH(choice->items, item_count) =
		(struct subset_item){ (uint64_t)tid, .size = inherited ? 0 : size };
}

/* The oldest threads are the likeliest to start others, and they come first. Once they have
 * inherited timers, a new thread needs none. A process leaves half of the room to others. */
static void add_threads(struct timer_choice *choice, const struct process *process, pid_t only_tid)
{
	const struct thread_timers *timers = choice->timers;
	const bool inherits = !only_tid && needs_inheritance(timers, process);
	const bool has_inherited =
		inherits && has_target(timers, process->live_tid, SCOPE_INHERITED);
	size_t room = inherits ? (choice->inherited_room + 1) / 2 : 0;

	for (size_t i = 0; i < process->threads.count; i++) {
		const struct thread *thread = &process->threads.list[i];
		const bool newborn = thread->tid != process->live_tid && thread_is_newborn(thread);

		if (thread->gone || (only_tid && thread->tid != only_tid) ||
		    (newborn && has_inherited))
			continue;

		const bool inherited =
			room > 0 &&
			(!has_inherited || has_target(timers, thread->tid, SCOPE_INHERITED));

		room -= inherited;
		add_candidate(choice, process->identity.id.pid, thread->tid,
			      (double)thread_ran_ns(thread), inherited);
	}
	if (process->threads.count == 0)
		add_candidate(choice, process->identity.id.pid,
			      only_tid ? only_tid : process->live_tid,
			      (double)process_ran_ns(process), room > 0);
}

static void add_program(struct timer_choice *choice, const struct process *const *processes,
			size_t count, uint64_t interval_ns, pid_t only_tid)
{
	struct timed_program program = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct threads *threads = &processes[i]->threads;

		program.cpu_ns += (double)(process_ran_ns(processes[i]) +
					   children_ns(choice->timers, processes[i]));
		program.threads += only_tid ? 1 : (double)MAX(threads->count, 1);
		for (size_t t = 0; t < threads->count; t++)
			program.switches +=
				value_or_zero(delta_counter_value(&threads->list[t].switches, 1));
	}
	if (program.cpu_ns < choice->timers->min_cpus * (double)interval_ns)
		return;
	*ARRAY_PUSH(choice->programs, choice->program_count) = program;
	for (size_t i = 0; i < count; i++)
		add_threads(choice, processes[i], only_tid);
}

static void add_target(struct thread_timers *timers, struct sampling_target target)
{
	*ARRAY_PUSH(timers->targets, timers->count) = target;
}

/* Periods and duties are powers of two, so that they seldom change. */
static double power_of_two(double number)
{
	return exp2(round(log2(number)));
}

/* `slowing` lengthens every period, if the programs are too many. */
static void add_chosen(struct thread_timers *timers, const struct timer_choice *choice,
		       size_t index, double interval_ns, double slowing)
{
	const struct timer_candidate *candidate = &choice->candidates[index];
	const struct timed_program *program = &choice->programs[candidate->program];
	const double cpu_ns = fmax(program->cpu_ns, 1);
	const double covered = fmin(program->sampled_ns / cpu_ns, 1);
	const double switch_share = covered * program->switches * SWITCH_COST_NS / cpu_ns;
	const double surplus = covered * fmax(cpu_ns / interval_ns, 1) * slowing;
	const double duty =
		power_of_two(fmin(fmin(timers->switch_share / fmax(switch_share, DBL_MIN), 1),
				  candidate->inherited ? INHERITED_SURPLUS / surplus : 1));
	const double stretch =
		fmin(power_of_two(duty * surplus), candidate->inherited ? 1 : INFINITY);
	const double scale = candidate->inherited ? 1 : choice->items[index].scale;
	const bool inferred = timers->infer_kernel && !candidate->inherited &&
			      switch_share < MAX_INFERRED_SWITCH_SHARE * covered;
	const double polls = duty * CYCLE_NS / (SAMPLER_POLL_MS * NS_PER_MS);

	add_target(timers, (struct sampling_target){
				   .scope = candidate->inherited ? SCOPE_INHERITED : SCOPE_THREAD,
				   .id = candidate->tid,
				   .period_ns = (uint64_t)fmax((double)timers->period_ns * stretch,
							       SHORTEST_PERIOD_NS),
				   .scale = scale / duty,
				   .paused_share = 1 - duty,
				   .proxy = scale > 1,
				   .inferred_pid = inferred ? candidate->pid : 0,
				   .busy_share = fmin(candidate->ran_ns / interval_ns, 1) *
						 fmin(2 * polls, 1),
			   });
}

static void take_subset(struct thread_timers *timers, struct timer_choice *choice,
			const struct refresh *refresh)
{
	const double interval_ns = (double)refresh->interval_ns;
	const size_t limit =
		MIN(timers->room ? timers->room : MAX_THREADS, timers->descriptors / 2);
	double samples_per_s = 0;

	subset_choose(choice->items, choice->count, MAX(limit, 1), timers->seed);
	for (size_t i = 0; i < choice->count; i++) {
		struct timed_program *program = &choice->programs[choice->candidates[i].program];

		if (choice->candidates[i].inherited)
			program->sampled_ns += fmax(program->cpu_ns, 1);
		else if (choice->items[i].scale > 0)
			program->sampled_ns += choice->items[i].size;
	}
	for (size_t i = 0; i < choice->program_count; i++)
		samples_per_s += fmin(choice->programs[i].cpu_ns / interval_ns, 1) /
				 ns_to_seconds(timers->period_ns);
	timers->count = 0;
	for (size_t i = 0; i < choice->count; i++)
		if (choice->candidates[i].inherited || choice->items[i].scale > 0)
			add_chosen(timers, choice, i, interval_ns,
				   fmax(samples_per_s / SAMPLING_MAX_KEPT_PER_S, 1));
}

static int by_program(const void *left, const void *right)
{
	const struct process *a = *(const struct process *const *)left;
	const struct process *b = *(const struct process *const *)right;
	const uint64_t first = task_sample_program(&a->identity);
	const uint64_t second = task_sample_program(&b->identity);

	return COMPARE(first, second);
}

void thread_timers_choose(struct thread_timers *timers, const struct refresh *refresh,
			  const struct process **processes, size_t count, pid_t only_tid)
{
	struct timer_choice choice = {
		.timers = timers,
		.inherited_room = MIN(timers->descriptors / 2, MAX_INHERITED_DESCRIPTORS) /
				  MAX(io_count_online_cpus(), 1),
	};

	/* A new subset also tries again whether there is room for all of it. */
	if (timers->seed != refresh->now_ns / SUBSET_NS)
		timers->room = 0;
	timers->seed = refresh->now_ns / SUBSET_NS;
	ARRAY_SORT(processes, count, by_program);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && by_program(&processes[first], &processes[end]) == 0)
			end++;
		add_program(&choice, &processes[first], end - first, refresh->interval_ns,
			    only_tid);
	}
	take_subset(timers, &choice, refresh);
	free(choice.programs);
	free(choice.candidates);
	free(choice.items);
}

void thread_timers_add_process(struct thread_timers *timers, pid_t pid)
{
	size_t count = 0;
	pid_t *tids = has_target(timers, pid, SCOPE_THREAD) ? NULL : task_list_threads(pid, &count);
	const bool fits = count <= MAX_NEWCOMER_THREADS &&
			  timers->count + count <= MIN(timers->descriptors, 2 * MAX_THREADS);

	for (size_t i = 0; fits && i < count; i++)
		if (!has_target(timers, tids[i], SCOPE_THREAD) && !is_avoided(timers, tids[i]))
			add_target(timers, (struct sampling_target){ SCOPE_THREAD, tids[i],
								     timers->period_ns, .scale = 1,
								     .inferred_pid = pid,
								     .busy_share = 1 });
	free(tids);
}

void thread_timers_add_launched(struct thread_timers *timers, pid_t pid)
{
	add_target(timers,
		   (struct sampling_target){ SCOPE_INHERITED, pid, timers->period_ns, .scale = 1 });
}

void thread_timers_apply(struct thread_timers *timers, struct sampler *sampler)
{
	const uint64_t now_ns = clock_now_ns();
	size_t opened = 0;
	bool short_of_room = false;

	if (now_ns - timers->cycle_ns >= CYCLE_NS)
		timers->cycle_ns = now_ns;
	timers->next_ns = 0;
	for (size_t i = 0; i < timers->count; i++) {
		const uint64_t pause_ns =
			timers->cycle_ns +
			(uint64_t)((1 - timers->targets[i].paused_share) * CYCLE_NS);
		const bool paused = now_ns >= pause_ns;
		const uint64_t change_ns = paused ? timers->cycle_ns + CYCLE_NS : pause_ns;

		timers->targets[i].paused = paused;
		if (timers->targets[i].paused_share > 0 &&
		    (!timers->next_ns || change_ns < timers->next_ns))
			timers->next_ns = change_ns;
	}
	sampler_set_targets(sampler, timers->targets, timers->count);
	for (size_t i = 0; i < timers->count; i++) {
		opened += timers->targets[i].result == 0;
		short_of_room |=
			quality_after_open(timers->targets[i].result) == QUALITY_NO_DESCRIPTORS;
	}
	/* The threads that came first are no fair subset, so the next one is made to fit. */
	if (short_of_room)
		timers->room = MAX(opened, 1);
}

enum quality thread_timers_refusal(const struct thread_timers *timers)
{
	enum quality refusal = QUALITY_MEASURED;

	for (size_t i = 0; i < timers->count; i++) {
		if (timers->targets[i].result == 0)
			return QUALITY_MEASURED;
		refusal = quality_worst(refusal, quality_after_open(timers->targets[i].result));
	}
	return refusal;
}

void thread_timers_clear(struct thread_timers *timers)
{
	free(timers->targets);
	timers->targets = NULL;
	timers->count = timers->room = timers->next_ns = timers->cycle_ns = 0;
}
