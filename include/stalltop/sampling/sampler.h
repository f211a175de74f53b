/* Samples CPUs and threads, and merges their ring buffers into one stream in order of time. Every
 * sample that stalltop takes comes through here. No call blocks. */
#ifndef STALLTOP_SAMPLING_SAMPLER_H
#define STALLTOP_SAMPLING_SAMPLER_H

#include "stalltop/model/event.h"
#include "stalltop/model/machine.h"
#include "stalltop/sampling/records.h"

/* With a longer pause between polls, a ring may fill up. */
#define SAMPLER_POLL_MS 100

/* Everything that these point to must outlive the sampler. */
struct sampler_options {
	const struct machine *machine;
	bool kernel_mode;
	bool mappings;			 /* Also records the code that is mapped. */
	bool from_exec;			 /* Threads are sampled from their next exec on. */
	uint64_t register_mask;		 /* The user registers that timer samples carry. */
	const struct event *miss_events; /* One for each core type, to sample too; or NULL. */
	const cpu_set_t *avoided;	 /* CPUs on which no inherited timer runs, or NULL. */
};

enum sampling_scope {
	SCOPE_CPU, /* Whichever task runs on it. This needs privilege, and slows no switch. */
	SCOPE_THREAD,
	/* A thread, and the threads and processes that it starts from now on. This takes a
	 * descriptor for each CPU. A task that several targets cover is sampled by one. */
	SCOPE_INHERITED,
};

/* Something to sample. Its scope and ID identify it. */
struct sampling_target {
	enum sampling_scope scope;
	int id;		    /* The number of a CPU, or the ID of a thread. */
	uint64_t period_ns; /* An inherited target keeps its first, unless this is far from it. */
	/* A sample stands for the period times this. It is over 1 if the target is paused for a
	 * part of the time, or if it is a proxy. */
	double scale;
	double paused_share; /* The part of the time for which its owner pauses it. */
	bool proxy;	     /* It also stands for threads that are not sampled. */
	bool paused;
	pid_t inferred_pid; /* Its thread's process, for sampler_infer_kernel_time(); or 0. */
	double busy_share;  /* Of one CPU, as expected. This sizes its ring, unless it is inherited.
			     */
	int result;	    /* 0, or the -errno of its open. While it is negative, none is tried. */
};

/* Totals since the start. Times are scaled like the samples. */
struct sampler_totals {
	double elapsed_ns;   /* All that the timers have counted. */
	double unsampled_ns; /* Time in the kernel, if kernel mode is not sampled. */
	uint64_t lost;	     /* Records that found a ring or the queue full. */
};

struct sampler;

/* Returns whether every core type can sample its miss event. It tries on the calling thread. */
bool sampler_can_sample_misses(const struct sampler_options *options);

struct sampler *sampler_new(const struct sampler_options *options);
void sampler_free(struct sampler *sampler); /* Accepts NULL. */

/* Samples these targets from now on, and no others. New ones are opened in order. The samples of
 * the others stay in the queue. */
void sampler_set_targets(struct sampler *sampler, struct sampling_target *targets, size_t count);

/* Empties the rings into the queue. If that is full, samples are dropped and count as lost. */
void sampler_poll(struct sampler *sampler);

/* Without kernel mode, a timer that expires in the kernel gives no sample. This reads the timers of
 * the targets that have an `inferred_pid`, and queues a sample of the kernel for each such time. */
void sampler_infer_kernel_time(struct sampler *sampler);

/* Polls, and returns the queued records up to the time at which all rings are known to be read. */
struct records sampler_take(struct sampler *sampler);

struct sampler_totals sampler_totals(struct sampler *sampler); /* It reads every timer. */

#endif
