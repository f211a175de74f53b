/* Places timers on the threads of some programs, so that their CPU time is sampled in proportion.
 * This is for a user who may not sample whole CPUs, and for the row that is inspected. */
#ifndef STALLTOP_COLLECT_THREAD_TIMERS_H
#define STALLTOP_COLLECT_THREAD_TIMERS_H

#include "process.h"
#include "stalltop/sampling/sampler.h"

/* Starts zeroed, apart from the first group of members. */
struct thread_timers {
	uint64_t period_ns;   /* For a program with up to one CPU. */
	double switch_share;  /* The part of a program's time that slower switches may take. */
	double min_cpus;      /* A program that uses less is left out. */
	size_t descriptors;   /* How many the timers may take. */
	bool sample_children; /* Short-lived children are sampled with their parents. */
	bool infer_kernel;    /* The owner calls sampler_infer_kernel_time(). */
	const cpu_set_t
		*avoided; /* A thread that can run only on these gets no timer. May be NULL. */

	struct sampling_target *targets;
	size_t count;
	size_t room; /* If not 0, the kernel had locked memory or descriptors for only this many. */
	uint64_t seed;	  /* Of the subset. */
	uint64_t next_ns; /* When a target is next paused or resumed, or 0 for never. */
	uint64_t cycle_ns;
};

/* Chooses among the threads of these processes by what they did in the last interval, and reorders
 * the list. If `only_tid` is not 0, it alone is chosen. */
void thread_timers_choose(struct thread_timers *timers, const struct refresh *refresh,
			  const struct process **processes, size_t count, pid_t only_tid);

/* Adds the threads of a process that has turned busy since the choice, if they are few. */
void thread_timers_add_process(struct thread_timers *timers, pid_t pid);

/* Adds a process that has yet to exec, with all that it starts. */
void thread_timers_add_launched(struct thread_timers *timers, pid_t pid);

/* Gives the targets to the sampler. Call it after they have changed, and at `next_ns`. */
void thread_timers_apply(struct thread_timers *timers, struct sampler *sampler);

/* Returns QUALITY_MEASURED unless there are targets and the kernel refused them all. */
enum quality thread_timers_refusal(const struct thread_timers *timers);

void thread_timers_clear(struct thread_timers *timers); /* Leaves it ready for use. */

#endif
