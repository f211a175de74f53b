/* Samples running programs, and makes a profile of them. It only ever reads from them. What can
 * block or take long is done on a thread of its own, for which only profiler_report() and
 * profiler_estimate() wait. Those two need a thread to have been added. */
#ifndef STALLTOP_PROFILE_PROFILER_H
#define STALLTOP_PROFILE_PROFILER_H

#include "stalltop/estimate/estimator.h"
#include "stalltop/model/plan.h"
#include "stalltop/model/profile.h"
#include "stalltop/model/snapshot.h"

/* The longest that profiler_drain() can wait without a risk of losing samples. */
#define PROFILER_DRAIN_MS 100

enum profiler_reach {
	REACH_THREADS,	   /* Only the threads that are named to it. */
	REACH_DESCENDANTS, /* Also the threads and processes that they start. */
	REACH_FROM_EXEC,   /* The same, from their next exec on. */
};

struct profiler_options {
	const struct machine *machine; /* Both must outlive the profiler. */
	const struct cpu_events *cpu_events;
	bool hardware; /* Whether the PMU counts. If not, waits are estimated. */
	bool estimate; /* Whether they may be. */
	bool kernel_mode;
	enum profiler_reach reach;
};

struct profiler;

struct profiler *profiler_new(const struct profiler_options *options);
void profiler_free(struct profiler *profiler); /* Accepts NULL. */

/* Returns 0 or -errno. Under REACH_THREADS, a thread that it has already is no error. */
int profiler_add_thread(struct profiler *profiler, pid_t tid);

/* Under REACH_THREADS, lets go of all but these. Their samples stay. */
void profiler_keep_threads(struct profiler *profiler, const pid_t *tids, size_t count);

/* Every thread of a process and of its present descendants. Fails if none of the process's own can
 * be sampled; the profile has a note on any others. */
int profiler_add_descendants(struct profiler *profiler, pid_t pid, struct error *err);

/* Takes in the samples that are waiting. Sooner is better: a program that has exited can no longer
 * be asked for its files. */
void profiler_drain(struct profiler *profiler);

struct profile_request {
	size_t top; /* 0 is all. */
	bool lines;
};

/* Of all samples so far. The result lives in `arena`. Once `interrupt_fd` is readable, it does
 * without the names that are still to be loaded. Fails if the profiler's thread is stuck. */
struct profile *profiler_report(struct profiler *profiler, struct profile_request request,
				int interrupt_fd, struct arena *arena, struct error *err);

/* For a live view: starts a report in the background, unless one is under way or the last was begun
 * less than `period_ns` ago. Addresses that wait for their file to be read again are listed as
 * "[loading]". */
void profiler_request(struct profiler *profiler, struct profile_request request,
		      uint64_t period_ns);

/* A copy, in `arena`, of the last report that was finished. It is empty if nothing has run yet, and
 * NULL while the first is under way. */
struct profile *profiler_latest(struct profiler *profiler, struct arena *arena);

/* Multiplies the weight of the samples so far, so that a live profile follows its program. */
void profiler_fade(struct profiler *profiler, double factor);

/* Fails if an estimate was wanted, and is not to be had on this machine. */
int profiler_check_estimate(const struct profiler *profiler, struct error *err);

/* Of all the processes together, since the start. It has no spots. */
struct estimate profiler_estimate(struct profiler *profiler);

#endif
