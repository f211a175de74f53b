/* Follows the sampled processes through fork, exec and exit. Each has its maps and its estimator
 * here, and its samples go to that estimator and to the histogram. Any call can block. */
#ifndef STALLTOP_PROFILE_TRACKER_H
#define STALLTOP_PROFILE_TRACKER_H

#include "stalltop/profile/profiler.h"
#include "stalltop/symbols/symbolizer.h"

struct weights {
	double samples;
	double misses;
	double judged;	/* The samples that an estimate covered. */
	double waiting; /* Those of them that waited for memory. */
};

struct histogram_entry {
	struct code_symbol symbol;
	struct weights weights;
	double pending; /* More samples, which an estimate may yet blame on a neighbour. */
};

/* Starts zeroed. */
struct histogram {
	struct dso_table dsos;
	void *tree;
	struct histogram_entry **entries;
	size_t count;
};

struct histogram_entry *histogram_get_kernel(struct histogram *histogram);

void histogram_scale(struct histogram *histogram, double factor);

/* Samples of user code in all processes, and what the estimators made of them. */
struct judged_samples {
	double samples, judged;
	double low, high;
	double patterned;  /* The part of `low` whose access pattern is known. */
	double scattered;  /* The part of that which is not a sweep. */
	double data_bytes; /* The largest of any batch. */
};

/* Starts zeroed, apart from the first four members. */
struct tracker {
	struct machine machine;
	bool estimates, fills_histogram;
	bool one_process; /* Then all time in the kernel is that process's. */
	void *processes;
	pid_t last_pid; /* Of the latest sample that went to an estimator. */
	struct histogram histogram;
	struct judged_samples sums; /* Since the last estimate. */
	enum quality unjudged;	    /* Why the last batch that got no estimate did not. */
};

/* Records must come in order of time. */
void tracker_add(struct tracker *tracker, const struct decoded_record *record);

/* Judges the pending samples of each process that has enough of them. */
void tracker_judge(struct tracker *tracker);

/* Covers all processes since the last call. `total` is their CPU time since then, in samples. */
struct estimate tracker_estimate(struct tracker *tracker, double total);
void tracker_free(struct tracker *tracker);

struct ranking_options {
	struct profile_request request;
	enum profile_basis basis;
	bool kernel_mode;
	double cpu_seconds;
	const atomic_bool *cancelled; /* Once it is set, no more symbols are loaded. */
};

/* Loads the symbols that it needs, which can take long. The result lives in `arena`. */
struct profile *ranking_make(struct tracker *tracker, const struct ranking_options *options,
			     struct arena *arena);

#endif
