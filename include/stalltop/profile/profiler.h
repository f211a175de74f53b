/* Samples running programs, and makes a profile and an estimate from the same samples. It never
 * writes to the programs. Work that can block runs on a worker thread, one job at a time, and only
 * profiler_report() and profiler_estimate() wait for it. Make all calls from one thread. */
#ifndef STALLTOP_PROFILE_PROFILER_H
#define STALLTOP_PROFILE_PROFILER_H

#include "stalltop/base/workers.h"
#include "stalltop/estimate/estimator.h"

/* With a longer pause between calls of profiler_drain(), continuous sampling may lose samples. */
#define PROFILER_DRAIN_MS 100

/* Everything that these point to must outlive the profiler. */
struct profiler_options {
	const struct machine *machine;
	const struct cpu_events *cpu_events; /* Needed only with `hardware`. */
	bool hardware;			     /* The PMU counts, so misses may be sampled. */
	bool estimate;			     /* If they are not, memory waits may be estimated. */
	bool estimate_only;		     /* No report will be asked for. */
	bool kernel_mode;
	enum sampler_reach reach;	/* With REACH_THREADS, all must be of one process. */
	struct workers *workers;	/* If NULL, the profiler has its own. */
	struct sampling_budget *budget; /* May be NULL. */
};

struct profile_request {
	size_t top; /* 0 is all. */
	bool lines;
};

struct profiler;

struct profiler *profiler_new(const struct profiler_options *options);
void profiler_free(struct profiler *profiler); /* Accepts NULL, and waits for no job. */

/* Fails if an estimate was wanted and this machine cannot give one. */
int profiler_check_estimate(const struct profiler *profiler, struct error *err);

/* See sampler_add_thread() and sampler_keep_threads(). -EAGAIN means that no worker thread could be
 * started. */
int profiler_add_thread(struct profiler *profiler, pid_t tid, unsigned limit);
void profiler_keep_threads(struct profiler *profiler, const pid_t *tids, size_t count);

/* Adds at least one thread. List them all first: a thread that started later may have inherited the
 * events, and would be sampled twice. Fails if none can be sampled, with -ESRCH if all have gone.
 * Other failures become a note in the profile. */
int profiler_add_threads(struct profiler *profiler, const pid_t *tids, size_t count,
			 struct error *err);

/* Passes the waiting records to a job. Call it often, because a program's files are hard to find
 * once it has exited. */
void profiler_drain(struct profiler *profiler);

/* Returns a report on all samples so far, in `arena`, or NULL if the job hangs. Once `interrupt_fd`
 * is readable, no more symbols are loaded. */
struct profile *profiler_report(struct profiler *profiler, struct profile_request request,
				int interrupt_fd, struct arena *arena, struct error *err);

/* Returns the estimate for all processes and all samples since the last one. */
struct estimate profiler_estimate(struct profiler *profiler);

/* The rest is for live views, which ask for a result and pick it up later. */

/* Starts a report, unless one is under way or the last began less than `period_ns` ago. */
void profiler_request_report(struct profiler *profiler, struct profile_request request,
			     uint64_t period_ns);

/* Returns a copy of the last finished report, in `arena`. It is empty if nothing has run yet, and
 * NULL while the first is under way. */
struct profile *profiler_latest_report(struct profiler *profiler, struct arena *arena);

/* Multiplies the weight of the samples so far, so that a live profile follows its program. */
void profiler_fade(struct profiler *profiler, double factor);

/* Returns whether enough CPU time has been sampled for another estimate. */
bool profiler_estimate_is_due(struct profiler *profiler);

/* Queues an estimate. The job starts at the next profiler_drain() or workers_run(). */
void profiler_request_estimate(struct profiler *profiler);

/* Fills `estimate` and returns true if one has finished since the last call. */
bool profiler_take_estimate(struct profiler *profiler, struct estimate *estimate);

#endif
