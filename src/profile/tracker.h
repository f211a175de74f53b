/* Follows the sampled processes through fork, exec and exit. It sums their samples in a histogram,
 * by address in a DSO, and passes them to an estimator for each process. Any call can block. */
#ifndef STALLTOP_PROFILE_TRACKER_H
#define STALLTOP_PROFILE_TRACKER_H

#include "stalltop/profile/profiler.h"
#include "stalltop/symbols/symbolizer.h"

struct weights {
	double samples, misses;
	double classified; /* The samples that an estimate covered. */
	double waiting;	   /* Those of them that waited for memory. */
};

struct histogram_entry {
	struct code_symbol symbol;
	struct weights weights;
	double pending; /* Further samples, which the estimator may yet blame on another entry. */
};

/* The samples of user code in all processes, and the sums of their classified batches. */
struct classified_samples {
	double samples, classified, low, high;
	double patterned;  /* The part of `low` whose access pattern is known. */
	double scattered;  /* The part of that which is not a sweep. */
	double data_bytes; /* The largest of any batch. */
};

/* Starts zeroed, apart from the first five members. */
struct tracker {
	struct machine machine;
	enum profile_basis basis;
	bool kernel_mode, fills_histogram;
	bool one_process; /* If so, all time in the kernel belongs to that process. */

	void *processes, *entry_tree; /* For tsearch(). */
	struct dso_table dsos;
	struct histogram_entry **entries;
	size_t entry_count;
	double unsampled; /* The unsampled kernel time that is in the histogram already. */

	pid_t last_pid;			/* Of the latest sample that went to an estimator. */
	struct classified_samples sums; /* Since the last estimate. */
	enum quality unjudged;		/* The reason why a batch last had no estimate. */
};

/* Records must come in order of time. */
void tracker_add(struct tracker *tracker, const struct decoded_record *record);

/* Charges unsampled time to the kernel's entry. `unseen` is the total since the start. */
void tracker_set_unsampled(struct tracker *tracker, double unsampled);

/* Judges the pending samples of each process that has enough of them. */
void tracker_classify(struct tracker *tracker);

/* Returns the estimate for all processes since the last call. `total` is their CPU time since then,
 * in samples. */
struct estimate tracker_estimate(struct tracker *tracker, double total);

void tracker_fade(struct tracker *tracker, double factor); /* Multiplies all weights. */
void tracker_free(struct tracker *tracker);

/* Ranks the histogram by function and line, in `arena`. Loading the symbols can take long, and
 * stops when `cancelled` is set. */
struct profile *ranking_make(const struct tracker *tracker, struct profile_request request,
			     const atomic_bool *cancelled, struct arena *arena);

#endif
