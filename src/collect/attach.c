/* Decides which tasks have counters. Counters cost descriptors and slow context switches, so the
 * busiest tasks come first and idle ones lose theirs. */
#include "counter_placement.h"

#include <stdlib.h>
#include <sys/param.h>

/* Reading or closing an inherited group visits every thread, asleep or not. A process that has
 * grown keeps its group for longer, so that one near the limit is not attached over and over. */
#define WHOLE_MAX_THREADS 64
#define WHOLE_MAX_THREADS_ATTACHED 128

#define IDLE_DETACH_NS (30 * NS_PER_S)
#define REFUSAL_WAIT_NS (30 * NS_PER_S)

/* In a large process, a thread is worth counting if it has this much of the CPU time. The floor is
 * lower if the threads below it could otherwise have more than a twentieth between them. */
#define MINOR_THREAD_DIVISOR 1000
#define ALL_MINOR_THREADS_DIVISOR 20

/* Only an inherited group sees a thread from its birth. A large process gets one once this share of
 * its CPU time is in new threads, and keeps it down to half of that. */
#define NEW_THREADS_SHARE 0.3

/* A CPU clock lags by up to a tick, so that share cannot be judged by less CPU time than this. */
#define NEW_THREADS_MIN_NS (50 * NS_PER_MS)

/* Above these rates, counters would take over half a per cent of a task's CPU time. */
#define HIGH_SWITCHES_PER_CPU_S 4000
#define HIGH_SWITCHES_PER_S 1000

/* A task's request to get counters or to keep them. If descriptors are short, the heaviest win. */
struct claim {
	struct attachment *attachment;
	pid_t id;
	bool whole; /* For a whole process rather than one thread. */
	size_t descriptors;
	uint64_t weight;
};

struct claims {
	const struct counter_placement *placement;
	const struct demand *demand;
	const struct group_spec *spec;
	size_t budget; /* Of descriptors. */
	struct claim *list;
	size_t count, descriptors;
};

static bool switches_too_often(const struct thread *threads, size_t count, uint64_t ran_ns,
			       uint64_t interval_ns)
{
	double switches = 0;

	for (size_t i = 0; i < count; i++)
		switches += value_or_zero(delta_counter_value(&threads[i].switches, 1));
	return switches > HIGH_SWITCHES_PER_CPU_S * ns_to_seconds(ran_ns) &&
	       switches > HIGH_SWITCHES_PER_S * ns_to_seconds(interval_ns);
}

/* Makes a claim for `thread`, or for the whole process if that is NULL. A task without counters
 * gets one only if it is `named` or `busy`. */
static void consider(struct claims *claims, struct process *process, struct thread *thread,
		     bool named, bool busy)
{
	const struct refresh *refresh = claims->placement->refresh;
	const bool keeps_idle = claims->placement->options.keeps_idle;
	const uint64_t ran_ns = thread ? thread_ran_ns(thread) : process_ran_ns(process);
	const uint64_t idle_ns =
		refresh->now_ns - (thread ? thread->last_ran_ns : process->last_ran_ns);
	struct attachment *attachment = thread ? &thread->attachment : &process->attachment;
	const bool may_open = refresh->now_ns >= attachment->retry_ns;
	struct claim claim = { attachment, thread ? thread->tid : process->identity.id.pid, !thread,
			       claims->spec->descriptors * (thread ? 1 : process->identity.threads),
			       ran_ns };

	/* A user who asks for a software event, such as switches, cares most about these tasks. */
	attachment->high_switch_rate = may_open && !named && claims->spec->software_count == 0 &&
				       switches_too_often(thread ? thread : process->threads.list,
							  thread ? 1 : process->threads.count,
							  ran_ns, refresh->interval_ns);
	attachment->reviewed_ns = refresh->now_ns;
	if (attachment->high_switch_rate ||
	    (!named && !keeps_idle && idle_ns > IDLE_DETACH_NS + claims->demand->interval_ns))
		task_counters_close(&attachment->counters);

	if (attachment->counters) {
		/* Doubling the weight stops counters from moving between equally busy tasks. */
		claim.weight = keeps_idle ? UINT64_MAX : 2 * ran_ns;
		claim.descriptors = task_counters_descriptors(attachment->counters);
	} else if (!may_open || !(busy || named)) {
		return;
	}
	claims->descriptors += claim.descriptors;
	*ARRAY_PUSH(claims->list, claims->count) = claim;
}

/* Returns whether much of the process's time goes to threads that were born in the interval. */
static bool works_in_new_threads(const struct process *process, uint64_t interval_ns)
{
	const struct threads *threads = &process->threads;
	const uint64_t ran_ns = process_ran_ns(process);
	const bool attached = process->attachment.counters;
	uint64_t old_ns = 0;

	if (ran_ns < NEW_THREADS_MIN_NS)
		return attached;
	/* The group would be opened on every thread in each interval. */
	if (switches_too_often(threads->list, threads->count, ran_ns, interval_ns))
		return false;
	for (size_t i = 0; i < threads->count; i++) {
		const struct thread *thread = &threads->list[i];

		if (thread->gone || thread_is_newborn(thread))
			continue;
		if (thread->cpu_ns.delta == DELTA_UNKNOWN)
			return attached;
		old_ns += thread->cpu_ns.delta;
	}
	return (double)old_ns < (1 - NEW_THREADS_SHARE / (attached ? 2 : 1)) * (double)ran_ns;
}

/* Returns whether to count the process with one inherited group rather than thread by thread. */
static bool suits_whole(const struct claims *claims, const struct process *process)
{
	const size_t threads = process->identity.threads;
	const bool attached = process->attachment.counters;

	if (!claims->placement->access.inherit_thread || claims->demand->threads)
		return false;
	if (threads > 1 && !attached && threads * claims->spec->descriptors > claims->budget / 4)
		return false;
	return threads <= (attached ? WHOLE_MAX_THREADS_ATTACHED : WHOLE_MAX_THREADS) ||
	       works_in_new_threads(process, claims->placement->refresh->interval_ns);
}

static void consider_threads(struct claims *claims, struct process *process)
{
	const struct demand *demand = claims->demand;
	const size_t divisor =
		MAX(MINOR_THREAD_DIVISOR, ALL_MINOR_THREADS_DIVISOR * process->threads.count);
	const uint64_t minor_ns = demand->threads ? 0 : process_ran_ns(process) / divisor;
	const bool named = process->named && process->threads.count <= WHOLE_MAX_THREADS;

	for (size_t i = 0; i < process->threads.count; i++) {
		struct thread *thread = &process->threads.list[i];
		const bool busy = thread_ran_ns(thread) > minor_ns;

		thread->attachment.high_switch_rate = false;
		if (!thread->attachment.counters && !busy && !named)
			continue;

		const struct task_sample task =
			process_identity(process, demand->threads ? thread : NULL);

		if (!thread->gone && task_filter_matches(&demand->filter, &task))
			consider(claims, process, thread, named, busy);
		else
			task_counters_close(&thread->attachment.counters);
	}
}

static void consider_process(struct claims *claims, struct process *process)
{
	const struct task_sample *identity = &process->identity;

	process->attachment.high_switch_rate = false;
	if (!identity->exited && !suits_whole(claims, process)) {
		task_counters_close(&process->attachment.counters);
		process->attachment.refusal = QUALITY_MEASURED;
		consider_threads(claims, process);
		return;
	}

	const bool wanted =
		!identity->exited && task_filter_matches(&claims->demand->filter, identity);

	if (!wanted || !process->attachment.counters)
		process_detach(process);
	if (wanted)
		consider(claims, process, NULL, process->named, identity->ran);
}

static void grant(struct attachment *attachment, pid_t id, bool whole,
		  const struct group_spec *spec)
{
	const struct group_target target = { .tid = id,
					     .cpu = -1,
					     .inherit = whole ? INHERIT_THREADS : INHERIT_NONE };

	attachment->refusal =
		quality_after_open(task_counters_open(&attachment->counters, spec, target));
	attachment->opened_ns = clock_now_ns();
	if (attachment->refusal >= QUALITY_DENIED)
		attachment->retry_ns = attachment->opened_ns + REFUSAL_WAIT_NS;
}

static int by_weight(const void *a, const void *b)
{
	return COMPARE(((const struct claim *)b)->weight, ((const struct claim *)a)->weight);
}

/* Takes the counters from the claims that do not fit, and drops those claims. */
static void ration(struct claims *claims)
{
	size_t left = claims->budget, kept = 0;

	ARRAY_SORT(claims->list, claims->count, by_weight);
	for (size_t i = 0; i < claims->count; i++) {
		const struct claim claim = claims->list[i];

		if (claim.descriptors <= left) {
			left -= claim.descriptors;
			claims->list[kept++] = claim;
		} else {
			task_counters_close(&claim.attachment->counters);
			claim.attachment->refusal = QUALITY_NO_DESCRIPTORS;
			claim.attachment->high_switch_rate = false;
		}
	}
	claims->count = kept;
}

void attach_rebalance(const struct counter_placement *placement, const struct group_spec *spec,
		      size_t descriptors)
{
	const struct refresh *refresh = placement->refresh;
	struct claims claims = { placement, refresh->demand, spec, .budget = descriptors };

	if (spec->descriptors == 0)
		return;
	for (size_t i = 0; i < refresh->table->count; i++) {
		struct process *process = refresh->table->processes[i];

		/* A process that has never run has no counters to review. */
		if (process->last_ran_ns || process->touched || process->attachment.counters)
			consider_process(&claims, process);
	}
	if (claims.descriptors > descriptors)
		ration(&claims);
	for (size_t i = 0; i < claims.count; i++) {
		const struct claim *claim = &claims.list[i];

		if (!claim->attachment->counters && !claim->attachment->high_switch_rate)
			grant(claim->attachment, claim->id, claim->whole, spec);
	}
	free(claims.list);
}

void attach_high_switch_rate(struct process_table *table, const struct group_spec *spec)
{
	for (size_t i = 0; i < table->count; i++) {
		struct process *process = table->processes[i];

		if (process->attachment.high_switch_rate)
			grant(&process->attachment, process->identity.id.pid, true, spec);
		for (size_t t = 0; process->identity.ran && t < process->threads.count; t++) {
			struct thread *thread = &process->threads.list[t];

			if (thread->attachment.high_switch_rate)
				grant(&thread->attachment, thread->tid, false, spec);
		}
	}
}
