/* Samples running programs, and makes a profile and an estimate from the same samples. It only ever
 * reads from them. Whatever can block runs as a job on a worker thread, one job at a time, and only
 * profiler_report() and profiler_estimate() wait for that. All calls are for one thread. */
#ifndef STALLTOP_PROFILE_PROFILER_H
#define STALLTOP_PROFILE_PROFILER_H

#include "stalltop/base/workers.h"
#include "stalltop/estimate/estimator.h"
#include "stalltop/model/plan.h"
#include "stalltop/model/profile.h"

/* With a longer pause between calls of profiler_drain(), continuous sampling may lose samples. */
#define PROFILER_DRAIN_MS 100

/* What these point to must outlive the profiler. */
struct profiler_options {
	const struct machine *machine;
	const struct cpu_events *cpu_events; /* Needed only with `hardware`. */
	bool hardware;			     /* The PMU counts, so misses may be sampled. */
	bool estimate;			     /* Where they are not, waits may be estimated. */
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

/* These two work as the sampler's do. -EAGAIN means that no worker thread could be started. */
int profiler_add_thread(struct profiler *profiler, pid_t tid, unsigned limit);
void profiler_keep_threads(struct profiler *profiler, const pid_t *tids, size_t count);

/* Adds every thread of a process and of its present descendants. Fails if none of the process's own
 * can be sampled. If others cannot, the profile has a note on them. */
int profiler_add_descendants(struct profiler *profiler, pid_t pid, struct error *err);

/* Passes the waiting records to a job. Sooner is better, because a program that has exited can no
 * longer be asked for its files. */
void profiler_drain(struct profiler *profiler);

/* Reports on all samples so far, in `arena`. Once `interrupt_fd` is readable, it does without the
 * names that are still to be loaded. Fails if the job hangs. */
struct profile *profiler_report(struct profiler *profiler, struct profile_request request,
				int interrupt_fd, struct arena *arena, struct error *err);

/* Covers all processes and all samples since the last estimate. It has no `blamed_ips`. */
struct estimate profiler_estimate(struct profiler *profiler);

/* The rest is for live views, which ask for a result and pick it up later. */

/* Does nothing if a report is under way, or if the last began less than `period_ns` ago. */
void profiler_request_report(struct profiler *profiler, struct profile_request request,
			     uint64_t period_ns);

/* Copies the last finished report into `arena`. It is empty if nothing has run yet, and NULL while
 * the first is under way. */
struct profile *profiler_latest_report(struct profiler *profiler, struct arena *arena);

/* Multiplies the weight of the samples so far, so that a live profile follows its program. */
void profiler_fade(struct profiler *profiler, double factor);

/* Whether enough CPU time has been sampled since the last estimate for another. */
bool profiler_estimate_is_due(struct profiler *profiler);

/* profiler_drain() or workers_run() has to follow, to start the job. */
void profiler_request_estimate(struct profiler *profiler);

/* Gives each finished estimate once, and otherwise returns false. */
bool profiler_take_estimate(struct profiler *profiler, struct estimate *estimate);

#endif
