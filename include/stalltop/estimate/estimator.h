/* The share of time that a process waits for memory, from timer samples alone.
 * doc/estimate.md has the method and its limits. */
#ifndef STALLTOP_ESTIMATE_ESTIMATOR_H
#define STALLTOP_ESTIMATE_ESTIMATOR_H

#include "stalltop/sampling/sampler.h"

/* With fewer samples there is no estimate. */
#define ESTIMATE_MIN_SAMPLES 200

/* The samples that were taken at one address. */
struct blamed_ip {
	uint64_t ip; /* Of the instruction that was to blame, where that is known. */
	double samples;
	double waiting; /* How many of them count as waiting for memory. */
};

/* Shares are of all the CPU time, from 0 to 1. */
struct estimate {
	enum quality quality; /* QUALITY_ESTIMATED, or why there is none. */
	double low, high;     /* Waiting: for certain, and at most. */
	double kernel;
	double data_bytes;	/* The size of the data in use. */
	struct value scattered; /* The part of the waiting that is not in sequential sweeps. */
	/* In no order. They belong to the estimator, and last until it is next used. */
	const struct blamed_ip *blamed_ips;
	size_t blamed_ip_count;
};

/* Divides the task's CPU time as the estimate says. */
void estimate_set_figures(struct task_sample *task, const struct estimate *estimate);

/* Whether timer samples land on this CPU where the method assumes. It takes some milliseconds of
 * the calling thread. Returns 0, or fills `err` with the reason why there can be no estimates:
 * -ENOSYS if the build cannot make any. */
int estimator_check(const struct machine *machine, struct error *err);

/* For one process. It only ever reads from it, and remembers the code that it has decoded. */
struct estimator;

struct estimator *estimator_new(const struct machine *machine, pid_t pid);
void estimator_free(struct estimator *estimator); /* Accepts NULL. */

/* A sample_handler. The process should still be alive, since its code is read. */
void estimator_add(void *estimator, const struct sample *sample);

/* Judges the samples added since the last call, and forgets them. `expected` is the sum of their
 * samplers' sampler_expected(): what was not delivered was in the kernel. */
struct estimate estimator_conclude(struct estimator *estimator, double expected);

#endif
