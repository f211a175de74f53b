/* Estimates the share of time that a process waits for memory, from timer samples alone.
 * doc/estimate.md has the method and its limits. */
#ifndef STALLTOP_ESTIMATE_ESTIMATOR_H
#define STALLTOP_ESTIMATE_ESTIMATOR_H

#include "stalltop/model/snapshot.h"
#include "stalltop/sampling/sampler.h"

/* An estimate needs at least this much CPU time, in samples. */
#define ESTIMATE_MIN_SAMPLES 200

/* The user registers that samples must carry, as a value of `sample_regs_user`. */
extern const uint64_t estimator_register_mask;

/* The shares are fractions of all the CPU time, from 0 to 1. */
struct estimate {
	enum quality quality; /* QUALITY_ESTIMATED, or why there is none. */
	double low, high;     /* The lower and upper bounds of the share that waits. */
	double kernel;
	double samples;		/* As many samples of equal weight would be as precise. */
	double data_bytes;	/* The size of the data in use. */
	struct value scattered; /* The part of the waiting that is not in sequential sweeps. */
};

/* Sets the task's estimated figures, from its CPU time and the shares. */
void estimate_set_figures(struct task_sample *task, const struct estimate *estimate);

/* Checks that timer samples on this CPU have the skid that the method assumes. Returns 0, or fills
 * `err` with the reason why there can be no estimates. The trial takes some milliseconds, so any
 * result but -EAGAIN is remembered. Not thread-safe. */
int estimator_check(const struct machine *machine, struct error *err);

struct blamed_sample {
	uint64_t ip;	/* Of the instruction to blame, or else of the one that was sampled. */
	double waiting; /* From 0 to 1. */
};

/* What a batch of samples shows. `low`, `high` and `scattered` are numbers of samples. */
struct memory_waits {
	enum quality quality; /* QUALITY_ESTIMATED, unless most of the code could not be decoded. */
	double low, high, scattered, data_bytes;
	struct blamed_sample *blamed; /* One for each sample, in any order. The caller frees it. */
};

/* Judges the samples of one process, and caches its decoded code. It never writes to the
 * process. */
struct estimator;

/* `machine` and `maps`, which are the process's, must outlive the estimator. */
struct estimator *estimator_new(const struct machine *machine, struct maps *maps);
void estimator_free(struct estimator *estimator); /* Accepts NULL. */

/* Adds a timer sample of user code. It reads the process's code, which can block. */
void estimator_add(struct estimator *estimator, const struct sample *sample);

/* Judges the samples added since the last call, and forgets them. */
struct memory_waits estimator_conclude(struct estimator *estimator);

#endif
