/* Samples, summed by the address in a DSO at which they fell. */
#ifndef STALLTOP_PROFILE_HISTOGRAM_H
#define STALLTOP_PROFILE_HISTOGRAM_H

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

/* Both add the entry if it is new. It lasts as long as the histogram. */
struct histogram_entry *histogram_get(struct histogram *histogram, struct dso *dso,
				      uint64_t offset);
struct histogram_entry *histogram_get_kernel(struct histogram *histogram);

void histogram_scale(struct histogram *histogram, double factor);
void histogram_free(struct histogram *histogram);

#endif
