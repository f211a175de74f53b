/* Estimates the share of time that a process waits for memory, from timer samples alone.
 * doc/estimate.md has the method and its limits. */
#ifndef STALLTOP_ESTIMATE_ESTIMATOR_H
#define STALLTOP_ESTIMATE_ESTIMATOR_H

#include "stalltop/model/snapshot.h"
#include "stalltop/sampling/sampler.h"

/* With fewer samples there is no estimate. */
#define ESTIMATE_MIN_SAMPLES 200

/* The user registers that samples must carry, as a value of `sample_regs_user`. */
extern const uint64_t estimator_register_mask;

/* The samples of one instruction: the one that was blamed, or else the one that was sampled. */
struct blamed_ip {
	uint64_t ip;
	double samples;
	double waiting; /* How many of them count as waiting for memory. */
};

/* Shares are of all the CPU time, from 0 to 1. */
struct estimate {
	enum quality quality; /* QUALITY_ESTIMATED, or why there is none. */
	double low, high;     /* The share that waits for certain, and at most. */
	double kernel;
	double data_bytes;	/* The size of the data in use. */
	struct value scattered; /* The part of the waiting that is not in sequential sweeps. */
	/* These are in no order. They belong to the estimator, and last until its next use. */
	const struct blamed_ip *blamed_ips;
	size_t blamed_ip_count;
};

/* Divides the task's CPU time as the estimate says. */
void estimate_set_figures(struct task_sample *task, const struct estimate *estimate);

/* Checks that the skid of timer samples on this CPU is what the method assumes. That takes some
 * milliseconds of the calling thread, so the answer is remembered. Returns 0, or fills `err` with
 * the reason why there can be no estimates. Only -EAGAIN is not final. Call it from one thread. */
int estimator_check(const struct machine *machine, struct error *err);

/* Judges one process. It only ever reads from it, and remembers the code that it has decoded. */
struct estimator;

/* `maps` are those of the process, and must outlive the estimator. */
struct estimator *estimator_new(const struct machine *machine, struct maps *maps);
void estimator_free(struct estimator *estimator); /* Accepts NULL. */

/* Takes a timer sample of user code. It reads the process's code, which can block. */
void estimator_add(struct estimator *estimator, const struct sample *sample);

/* Judges the samples added since the last call, and forgets them. If `expected` is more than their
 * number, the rest counts as time in the kernel. */
struct estimate estimator_conclude(struct estimator *estimator, double expected);

#endif
