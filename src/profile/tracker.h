/* Follows the sampled processes through fork, exec and exit. It sums their samples in a histogram,
 * by address in a DSO, and has them judged with the others of their program. Any call can block. */
#ifndef STALLTOP_PROFILE_TRACKER_H
#define STALLTOP_PROFILE_TRACKER_H

#include "stalltop/profile/profiler.h"
#include "stalltop/symbols/symbolizer.h"

/* CPU time is in units of PROFILE_PERIOD_NS. */
struct weights {
	double samples, misses;
	double classified; /* The samples that an estimate covered. */
	double waiting;	   /* Those of them that waited for memory. */
};

struct histogram_entry {
	struct code_symbol symbol;
	struct weights weights;
};

/* Starts zeroed, apart from the first group of members. */
struct tracker {
	struct machine machine;
	enum profile_basis basis;
	bool kernel_mode, fills_histogram;
	struct profile_subject subject;

	struct sampled_process **processes; /* By PID. */
	size_t process_count;
	struct sampled_program *programs;
	size_t program_count;
	struct observer *last_observer; /* No other has a file open. */
	uint64_t latest_ns;		/* The time of the last record. */

	void *entry_tree; /* For tsearch(). */
	struct dso_table dsos;
	struct histogram_entry **entries;
	size_t entry_count;
	double unsampled_ns; /* The unsampled kernel time that is in the histogram already. */

	struct estimate judged;
	double sampled_ns; /* Judged or not. */
};

/* Records must come in order of time. */
void tracker_add(struct tracker *tracker, const struct decoded_record *record);

/* Charges unsampled time to the kernel's entry. `unsampled_ns` is the total since the start. */
void tracker_set_unsampled(struct tracker *tracker, double unsampled_ns);

/* Judges the waiting samples of each program that has enough of them. */
void tracker_classify(struct tracker *tracker);

/* Returns the sum of all judged samples. It is empty unless they stand for most of the time. */
struct estimate tracker_estimate(struct tracker *tracker);

/* Multiplies the histogram's weights, and forgets the processes that have long had no sample. */
void tracker_fade(struct tracker *tracker, double factor);
void tracker_free(struct tracker *tracker);

/* Ranks the histogram by function and line, in `arena`. Loading the symbols can take long, and
 * stops when `cancelled` is set. */
struct profile *ranking_make(const struct tracker *tracker, struct profile_request request,
			     const atomic_bool *cancelled, struct arena *arena);

#endif
