/* The thread that keeps a profiler's tally and makes its reports. It does everything that can block
 * or take long: reading a process's maps and memory, finding its files and waiting for symbols. */
#ifndef STALLTOP_PROFILE_WORKER_H
#define STALLTOP_PROFILE_WORKER_H

#include "feed.h"
#include "ranking.h"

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

struct worker;

/* `machine` is copied, and is NULL if nothing is to be estimated. Returns 0 or -errno. */
int worker_start(struct worker **out, const struct machine *machine);

/* Never waits: the thread frees the worker when it can. Accepts NULL. */
void worker_stop(struct worker *worker);

/* Takes over the records. Returns false if they were dropped, because too many are waiting. A
 * report or an estimate is never dropped. */
bool worker_post(struct worker *worker, struct profile_job job);

/* Returns whether all jobs have been done, which they are not if the thread is stuck. Once
 * `interrupt_fd` is readable, no more symbols are loaded. It may be -1. */
bool worker_wait(struct worker *worker, int interrupt_fd);

struct report_timing worker_report_timing(struct worker *worker);
struct profile *worker_copy_report(struct worker *worker, struct arena *arena); /* Or NULL. */
struct estimate worker_estimate(struct worker *worker);

#endif
