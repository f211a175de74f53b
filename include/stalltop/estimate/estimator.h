/* Estimates the share of time that a program waits for memory, from timer samples alone. Each
 * sample is judged with the pooled evidence of its program, and any row's estimate is then a sum
 * of judged samples. doc/estimate.md has the method and its limits. No call blocks. */
#ifndef STALLTOP_ESTIMATE_ESTIMATOR_H
#define STALLTOP_ESTIMATE_ESTIMATOR_H

#include "stalltop/estimate/kernel_time.h"
#include "stalltop/estimate/observer.h"
#include "stalltop/model/snapshot.h"

/* With fewer samples of a program than this, none of them is judged. */
#define ESTIMATE_MIN_SAMPLES 100

/* The pooled evidence of one program. Starts zeroed. */
struct estimator {
	struct observations seen; /* Oldest first. */
	size_t capacity;
	size_t judged;		 /* This many of them have been judged, and remain as evidence. */
	size_t samples, waiting; /* The samples among them, and those that are not judged yet. */
};

/* Starts zeroed. Release `list` with free(). */
struct judged_samples {
	struct judged_sample *list;
	size_t count;
};

void estimator_add(struct estimator *estimator, const struct observations *observations);

/* Gives a cause to the samples on contended cache lines. Call it before estimator_judge(), with all
 * the programs that may share memory. */
void estimators_find_sharing(struct estimator *const *estimators, size_t count);

/* Appends the samples that were not judged before to `out`, if there is enough evidence. */
void estimator_judge(struct estimator *estimator, const struct machine *machine,
		     struct judged_samples *out);

/* Drops what was taken before that time, judged or not, and the oldest judged samples while there
 * are more than `most`. */
void estimator_forget(struct estimator *estimator, uint64_t before_ns, size_t most);
void estimator_release(struct estimator *estimator);

/* A sum of judged samples, in nanoseconds of CPU time. Starts zeroed. */
struct estimate {
	double total, kernel;
	double user_only; /* The part of `total` beside which kernel time went unsampled. */
	double low, high; /* The bounds on the time that waited. */
	double scattered; /* The part of `low` that is not in sequential sweeps. */
	double unknown;	  /* The time in code that could not be read, for this reason: */
	enum quality obstacle;
	double gc_unknown; /* The time that may be a garbage collector's too, for this reason: */
	enum quality gc_obstacle;
	double causes[CAUSE_COUNT];
	struct kernel_time kernel_time;
	double squares; /* Of the samples' times. */
	double data_bytes;
	/* The part of `high` that is on a few lines in each of many pages, and their number. */
	double sparse, sparse_pages;
};

void estimate_add(struct estimate *estimate, const struct judged_sample *sample);

/* Returns how many samples of equal weight would be as precise: Kish's effective sample size. */
double estimate_samples(const struct estimate *estimate);

/* Returns the task's system time if the samples mostly leave the kernel out, and otherwise 0. */
struct value estimate_unsampled_seconds(const struct estimate *estimate,
					const struct task_sample *task);

/* Sets the task's estimated figures, from its CPU time and the estimate's shares. */
void estimate_set_figures(struct task_sample *task, const struct estimate *estimate);
void estimate_set_absent(struct task_sample *task, enum quality reason);

/* Call it last where observer_check() has failed. It leaves the figures that need no skid. */
void estimate_without_skid(struct task_sample *task);

#endif
