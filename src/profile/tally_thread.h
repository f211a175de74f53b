/* The thread that keeps a profiler's tally and makes its reports. It does everything that can block
 * or take long: reading a process's maps and memory, finding its files and waiting for symbols. */
#ifndef STALLTOP_PROFILE_TALLY_THREAD_H
#define STALLTOP_PROFILE_TALLY_THREAD_H

#include "ranking.h"
#include "stalltop/sampling/ordered_events.h"

/* Jobs are done in the order in which they were posted. Each tallies its records first. */
struct profile_job {
	enum {
		JOB_TALLY,
		JOB_FADE,
		JOB_REPORT,
		JOB_ESTIMATE
	} kind;
	struct records records;
	double factor;		    /* JOB_FADE */
	struct ranking_terms terms; /* JOB_REPORT */
	double total;		    /* JOB_ESTIMATE: as for tally_estimate(). */
};

/* Of the last report that was asked for. */
struct report_timing {
	bool pending;
	uint64_t posted_ns;
};

struct tally_thread;

/* `machine` is copied, and is NULL if nothing is to be estimated. Returns 0 or -errno. */
int tally_thread_start(struct tally_thread **out, const struct machine *machine);

/* Never waits: the thread frees the thread when it can. Accepts NULL. */
void tally_thread_stop(struct tally_thread *thread);

/* Takes over the records. Returns false if they were dropped, because too many are waiting. A
 * report or an estimate is never dropped. */
bool tally_thread_post(struct tally_thread *thread, struct profile_job job);

/* Returns whether all jobs have been done, which they are not if the thread is stuck. Once
 * `interrupt_fd` is readable, no more symbols are loaded. It may be -1. */
bool tally_thread_wait(struct tally_thread *thread, int interrupt_fd);

struct report_timing tally_thread_report_timing(struct tally_thread *thread);
struct profile *tally_thread_copy_report(struct tally_thread *thread,
					 struct arena *arena); /* Or NULL. */
struct estimate tally_thread_estimate(struct tally_thread *thread);

#endif
