/* Samples running programs, and makes a profile and an estimate from the same samples. It never
 * writes to the programs. Work that can block runs on a worker thread, one job at a time, and only
 * profiler_report() and profiler_estimate() wait for it. Make all calls from one thread. */
#ifndef STALLTOP_PROFILE_PROFILER_H
#define STALLTOP_PROFILE_PROFILER_H

#include "stalltop/base/workers.h"
#include "stalltop/estimate/estimator.h"
#include "stalltop/sampling/sampler.h"

/* The period of the timer where the user has asked for samples. A profile counts CPU time in these
 * units, whatever the period. */
#define PROFILE_PERIOD_NS 1000000

/* Limits a profile to a part of what is sampled, which may include children. 0 is any. */
struct profile_subject {
	pid_t pid;
	uint64_t program; /* The key of a name, without a cgroup. */
};

/* Everything that these point to must outlive the profiler. */
struct profiler_options {
	const struct machine *machine;
	const struct cpu_events *cpu_events; /* Needed only with `misses`. */
	bool misses;			     /* Last-level misses may be sampled. */
	bool estimate;			     /* If they are not, memory waits may be estimated. */
	bool estimate_only;		     /* No report will be asked for. */
	/* After a while, the threads of profiler_add_threads() are sampled for a part of the time,
	 * so that the timers add little to what is being counted. */
	bool part_time;
	bool kernel_mode;
	bool from_exec; /* Threads are sampled from their next exec on. */
	struct profile_subject subject;
	struct workers *workers; /* If NULL, the profiler has its own. */
};

struct profile_request {
	size_t top; /* 0 is all. */
	bool lines;
};

struct profiler;

struct profiler *profiler_new(const struct profiler_options *options);
void profiler_free(struct profiler *profiler); /* Accepts NULL, and waits for no job. */

/* Fails if an estimate was wanted and this machine cannot tell which access a sample waited for.
 * With `estimate_only`, the figures that do not rest on that are still estimated. */
int profiler_check_estimate(const struct profiler *profiler, struct error *err);

/* Also samples these threads, of which there is at least one, and all that they start. Fails if
 * none can be sampled, with -ESRCH if all have gone. Other failures become a note in the profile.
 */
int profiler_add_threads(struct profiler *profiler, const pid_t *tids, size_t count,
			 struct error *err);

/* For a caller that sets the targets itself. Returns NULL if no worker thread can be started. */
struct sampler *profiler_sampler(struct profiler *profiler);

/* Passes the waiting records to a job. Call it at least every SAMPLER_POLL_MS, and sooner is
 * better, because a program's files are hard to find once it has exited. */
void profiler_drain(struct profiler *profiler);

/* Returns a report on all samples so far, in `arena`, or NULL if the job hangs. Once `interrupt_fd`
 * is readable, no more symbols are loaded. */
struct profile *profiler_report(struct profiler *profiler, struct profile_request request,
				int interrupt_fd, struct arena *arena, struct error *err);

/* Sets the task's estimated figures from all samples so far. */
void profiler_estimate(struct profiler *profiler, struct task_sample *task);

/* The rest is for live views, which ask for a result and pick it up later. */

/* Starts a report, unless one is under way or the last began less than `period_ns` ago. */
void profiler_request_report(struct profiler *profiler, struct profile_request request,
			     uint64_t period_ns);

/* Returns a copy of the last finished report, in `arena`. It is empty if nothing has run yet, and
 * NULL while the first is under way. */
struct profile *profiler_latest_report(struct profiler *profiler, struct arena *arena);

/* Multiplies the weight of the samples so far, so that a live profile follows its program. */
void profiler_fade(struct profiler *profiler, double factor);

#endif
