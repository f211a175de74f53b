/* Counts samples by the place in the code where they fell, following processes as they change. */
#ifndef STALLTOP_PROFILE_TALLY_H
#define STALLTOP_PROFILE_TALLY_H

#include "stalltop/estimate/estimator.h"
#include "stalltop/sampling/maps.h"

struct weights {
	double samples;
	double misses;
	double judged;	/* The samples that an estimate covered. */
	double waiting; /* Those of them that waited for memory. */
};

/* What the symbolizer has found. The strings are cleaned, owned, and NULL where unknown. */
struct symbol {
	bool resolved[SYMBOL_PARTS];
	uint64_t start; /* Of the function, where that is known; otherwise the address itself. */
	char *name, *file;
	unsigned line;
};

struct site {
	struct location location;
	struct symbol symbol;
	struct weights weights;
	unsigned held; /* Samples besides, which an estimate may yet blame on a neighbour. */
};

/* Samples of user code in all processes, and what the estimates made of them. */
struct waits {
	double samples, judged;
	double low, high;
	double patterned, scattered; /* Of `low`: whose pattern is known, and is not a sweep. */
	double data_bytes;	     /* The largest. */
};

/* Starts zeroed, apart from `machine`. */
struct tally {
	const struct machine *machine; /* NULL if nothing is to be estimated. */
	struct dso_table dsos;
	void *processes, *site_tree;
	struct site **sites;
	size_t site_count;
	struct waits waits;
	enum quality unjudged; /* Why the last estimate that failed did so. */
};

void tally_add_time(struct tally *tally, const struct sample *sample);
void tally_add_miss(struct tally *tally, const struct sample *sample);
void tally_add_notice(struct tally *tally, const struct notice *notice);
struct site *tally_kernel(struct tally *tally);

/* Has the held samples judged, in each process that has enough of them. */
void tally_judge(struct tally *tally);

/* `total` is the number of samples that all the CPU time stands for. */
struct estimate tally_estimate(const struct tally *tally, double total);
void tally_fade(struct tally *tally, double factor);
void tally_free(struct tally *tally);

#endif
