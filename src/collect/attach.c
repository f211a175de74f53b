/* Shares out descriptors among the tasks that should have counters. */
#include "attach.h"

#include <stdlib.h>

#include "stalltop/base/clock.h"

/* Reading or closing an inherited group visits every thread, asleep or not. A process that has
 * grown keeps its group for longer, so that one near the limit is not attached over and over. */
#define WHOLE_MAX_THREADS 64
#define WHOLE_MAX_THREADS_ATTACHED 128

#define IDLE_DETACH_NS (30 * NS_PER_S)
#define REFUSAL_WAIT_NS (30 * NS_PER_S)

/* In a large process, a thread is worth counting if it has this much of the CPU time. */
#define MINOR_THREAD_DIVISOR 1000

/* Above these rates, counters would take over half a per cent of a task's CPU time. */
#define HIGH_SWITCHES_PER_CPU_S 4000
#define HIGH_SWITCHES_PER_S 1000

/* A request to get counters, or to keep them. When descriptors are few, the heaviest win. */
struct claim {
	struct attachment *attachment;
	pid_t id;
	bool whole;
	size_t descriptors;
	uint64_t weight;
};

struct claims {
	const struct demand *demand;
	const struct attach_policy *policy;
	struct claim *list;
	size_t count;
	size_t descriptors;
};

struct activity {
	uint64_t ran_ns, last_ran_ns;
	bool deserving; /* Whether it should get counters if it has none. */
	bool named;
	uint64_t switches;
};

static bool switches_too_often(const struct claims *claims, struct activity activity)
{
	const double switches = (double)activity.switches;

	/* These tasks matter most to someone who asks for a software event, such as switches. */
	return !activity.named && claims->policy->spec->software_count == 0 &&
	       switches > HIGH_SWITCHES_PER_CPU_S * ns_to_seconds(activity.ran_ns) &&
	       switches > HIGH_SWITCHES_PER_S * ns_to_seconds(claims->policy->interval_ns);
}

static uint64_t switches_of(const struct thread *threads, size_t count)
{
	uint64_t switches = 0;

	for (size_t i = 0; i < count; i++)
		if (threads[i].switches.delta != DELTA_UNKNOWN)
			switches += threads[i].switches.delta;
	return switches;
}

static void consider(struct claims *claims, struct claim claim, struct activity activity)
{
	struct attachment *attachment = claim.attachment;
	const uint64_t now_ns = claims->policy->now_ns;
	const uint64_t idle_ns = now_ns - activity.last_ran_ns;

	attachment->high_switch_rate =
		switches_too_often(claims, activity) && now_ns >= attachment->retry_ns;
	attachment->reviewed_ns = now_ns;
	if (attachment->high_switch_rate ||
	    (!activity.named && !claims->policy->keeps_idle &&
	     idle_ns > IDLE_DETACH_NS + claims->demand->interval_ns))
		task_counters_close(&attachment->counters);

	if (attachment->counters) {
		/* The advantage keeps counters from moving between equally busy tasks. */
		claim.weight = claims->policy->keeps_idle ? UINT64_MAX : 2 * activity.ran_ns;
		claim.descriptors = task_counters_descriptors(attachment->counters);
	} else if ((activity.deserving || activity.named) && now_ns >= attachment->retry_ns) {
		claim.weight = activity.ran_ns;
	} else {
		return;
	}
	claims->descriptors += claim.descriptors;
	*ARRAY_PUSH(claims->list, claims->count) = claim;
}

static bool suits_whole(const struct claims *claims, const struct process *process)
{
	const struct attach_policy *policy = claims->policy;
	const size_t threads = process->identity.threads;

	if (!policy->can_inherit || claims->demand->threads)
		return false;
	if (process->attachment.counters)
		return threads <= WHOLE_MAX_THREADS_ATTACHED;
	return threads == 1 || (threads <= WHOLE_MAX_THREADS &&
				threads * policy->spec->descriptors <= policy->descriptors / 4);
}

static void consider_threads(struct claims *claims, struct process *process)
{
	const struct demand *demand = claims->demand;
	const uint64_t minor_ns =
		demand->threads ? 0 : process_ran_ns(process) / MINOR_THREAD_DIVISOR;

	for (size_t i = 0; i < process->threads.count; i++) {
		struct thread *thread = &process->threads.list[i];
		const struct claim claim = { &thread->attachment, thread->tid, false,
					     claims->policy->spec->descriptors, 0 };
		const struct activity activity = {
			.ran_ns = thread_ran_ns(thread),
			.last_ran_ns = thread->last_ran_ns,
			.deserving = thread_ran_ns(thread) > minor_ns,
			.named = process->named && process->threads.count <= WHOLE_MAX_THREADS,
			.switches = switches_of(thread, 1),
		};

		thread->attachment.high_switch_rate = false;
		if (!thread->attachment.counters && !activity.deserving && !activity.named)
			continue;

		const struct task_sample task = demand->threads
							? process_thread_identity(process, thread)
							: process->identity;

		if (!thread->gone && task_filter_matches(&demand->filter, &task))
			consider(claims, claim, activity);
		else
			task_counters_close(&thread->attachment.counters);
	}
}

static void consider_process(struct claims *claims, struct process *process)
{
	const struct task_sample *identity = &process->identity;
	const struct claim claim = { &process->attachment, identity->id.pid, true,
				     identity->threads * claims->policy->spec->descriptors, 0 };

	process->attachment.high_switch_rate = false;
	if (identity->exited) {
		process_detach(process);
	} else if (!suits_whole(claims, process)) {
		task_counters_close(&process->attachment.counters);
		process->attachment.refusal = QUALITY_MEASURED;
		consider_threads(claims, process);
	} else {
		const bool wanted = task_filter_matches(&claims->demand->filter, identity);

		if (!wanted || !process->attachment.counters)
			process_detach(process);
		if (wanted)
			consider(claims, claim,
				 (struct activity){ process_ran_ns(process), process->last_ran_ns,
						    identity->ran, process->named,
						    switches_of(process->threads.list,
								process->threads.count) });
	}
}

static void grant(struct attachment *attachment, pid_t id, bool whole,
		  const struct group_spec *spec)
{
	attachment->refusal =
		refusal_of((whole ? task_counters_open_process
				  : task_counters_open_thread)(&attachment->counters, spec, id));
	attachment->opened_ns = clock_now_ns();
	if (attachment->refusal >= QUALITY_DENIED)
		attachment->retry_ns = attachment->opened_ns + REFUSAL_WAIT_NS;
}

static int by_weight(const void *a, const void *b)
{
	const uint64_t first = ((const struct claim *)a)->weight;
	const uint64_t second = ((const struct claim *)b)->weight;

	return (first < second) - (first > second);
}

/* Takes the counters from the claims that do not fit, and drops those claims. */
static void ration(struct claims *claims)
{
	size_t left = claims->policy->descriptors, kept = 0;

	qsort(claims->list, claims->count, sizeof(*claims->list), by_weight);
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

void attach_rebalance(struct process_table *table, const struct demand *demand,
		      const struct attach_policy *policy)
{
	struct claims claims = { .demand = demand, .policy = policy };

	if (policy->spec->descriptors == 0)
		return;
	for (size_t i = 0; i < table->count; i++) {
		struct process *process = table->processes[i];

		/* One that has never run has no counters to review. */
		if (process->last_ran_ns || process->touched || process->attachment.counters)
			consider_process(&claims, process);
	}
	if (claims.count > 0 && claims.descriptors > policy->descriptors)
		ration(&claims);
	for (size_t i = 0; i < claims.count; i++) {
		const struct claim *claim = &claims.list[i];

		if (!claim->attachment->counters && !claim->attachment->high_switch_rate)
			grant(claim->attachment, claim->id, claim->whole, policy->spec);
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
