/* The evidence of each program that is sampled: which of its samples are worth keeping, its
 * estimator, and the judged samples that are recent enough to speak for it. */
#ifndef STALLTOP_COLLECT_ESTIMATES_EVIDENCE_H
#define STALLTOP_COLLECT_ESTIMATES_EVIDENCE_H

#include "stalltop/estimate/estimator.h"
#include "stalltop/sampling/budget.h"

/* A program that uses less of a CPU is not judged. */
#define LIGHTEST_PROGRAM_CPUS 0.03

struct program_evidence {
	uint64_t key;
	double samples_per_s, cpus; /* Lately, before any sample is dropped. */
	double cost_ns;		    /* Of a sample that is kept. */
	size_t unobserved;	    /* Of its first samples, those that are kept but not yet in the
				       estimator. */
	struct estimator estimator;
	uint64_t judged_ns;
	struct judged_samples recent; /* Oldest first. */
};

/* Starts zeroed. */
struct evidence_table {
	struct program_evidence **programs; /* By key. */
	size_t count;
	struct sampling_budget budget;
	double lightest_cpus; /* The owner may set it, to leave out more programs than usual. */
	double min_cpus;      /* A lighter program is left out, or would not get enough samples. */
	/* These two bound the memory of each program. */
	double max_samples_per_s;
	size_t evidence_samples;
	uint64_t draws; /* Of random numbers. */
};

struct program_evidence *evidence_find(const struct evidence_table *table, uint64_t key);

/* Lets time pass for the rates and the budget. `period_ns` is that of the timers. */
void evidence_advance(struct evidence_table *table, uint64_t elapsed_ns, uint64_t period_ns,
		      uint64_t interval_ns);

enum sample_use {
	SAMPLE_TOO_LIGHT, /* Its program is not judged. */
	SAMPLE_SURPLUS,
	SAMPLE_KEPT,
};

/* Decides by chance whether to keep a sample of the program. One that is kept also gets the weight
 * of those that are not, so every program has the rate that it needs and can afford. */
enum sample_use evidence_thin(struct evidence_table *table, uint64_t key,
			      struct sample_weight *weight);

/* Adds what was made of some samples that were kept, and charges for the CPU time that it took. */
void evidence_add(struct evidence_table *table, uint64_t key, const struct observations *seen,
		  uint64_t cost_ns);

/* Judges the new samples, and drops the evidence that has aged. It ends an interval. */
void evidence_judge(struct evidence_table *table, const struct machine *machine, uint64_t now_ns,
		    uint64_t interval_ns);

/* Forgets every program, but not what has been spent. */
void evidence_clear(struct evidence_table *table);

#endif
