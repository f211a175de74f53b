/* Samples a set of threads, and merges their ring buffers into one stream in order of time. Every
 * sample that stalltop takes comes through here. No call blocks. */
#ifndef STALLTOP_SAMPLING_SAMPLER_H
#define STALLTOP_SAMPLING_SAMPLER_H

#include "stalltop/model/event.h"
#include "stalltop/model/machine.h"
#include "stalltop/sampling/records.h"

/* A timer sample costs its thread about 8 microseconds, so this period keeps the cost under 1%.
 * Wherever CPU time is counted in samples, this is the unit. */
#define SAMPLE_PERIOD_NS 1000000

/* Tasks that the user has not selected are sampled in bursts of this size. Code with many hot spots
 * needs about this many samples for an estimate. */
#define BURST_SAMPLES 600

/* A token bucket, counted in samples, that bounds what sampling costs. Starts zeroed, and so
 * full. */
struct sampling_budget {
	double spent;
};

void sampling_budget_refill(struct sampling_budget *budget, uint64_t elapsed_ns);

/* Returns whether the budget covers a burst. Only `urgent` ones may use the reserve. */
bool sampling_budget_allows_burst(const struct sampling_budget *budget, bool urgent);
void sampling_budget_charge_burst(struct sampling_budget *budget);

/* Charges for continuous sampling, which the user asked for and which is never refused. It always
 * leaves the reserve and one burst, so that other tasks are not starved. */
void sampling_budget_charge(struct sampling_budget *budget, double samples);

enum sampler_reach {
	REACH_THREADS,	   /* Only the threads that are added. */
	REACH_DESCENDANTS, /* Also the threads and processes that they start. */
	REACH_FROM_EXEC,   /* Like that, but starting at their next exec. */
};

/* Everything that these point to must outlive the sampler. */
struct sampler_options {
	const struct machine *machine;
	enum sampler_reach reach;
	bool kernel_mode;
	uint64_t period_ns;		 /* Of the timer. */
	uint64_t register_mask;		 /* The user registers that timer samples carry. */
	const struct event *miss_events; /* One for each core type, to sample too; or NULL. */
	struct sampling_budget *budget;	 /* It pays for continuous samples. May be NULL. */
};

/* Totals since the start. All but `lost` are CPU time, in units of SAMPLE_PERIOD_NS. */
struct sampler_totals {
	double elapsed;	  /* All that the timers have counted. */
	double delivered; /* What the samples stand for. */
	double unsampled; /* Time in the kernel, if kernel mode is not sampled. */
	double lost;	  /* Records that found a timer's ring or the queue full. */
};

struct sampler;

/* Returns whether every core type can sample its miss event. It tries on the calling thread. */
bool sampler_can_sample_misses(const struct sampler_options *options);

struct sampler *sampler_new(const struct sampler_options *options);
void sampler_free(struct sampler *sampler);

/* Returns 0 or -errno. Under REACH_THREADS, adding a thread again does nothing, and a `limit` other
 * than 0 asks for a burst: it stops after that many samples, and has no side-band records. */
int sampler_add_thread(struct sampler *sampler, pid_t tid, unsigned limit);

/* Under REACH_THREADS, stops sampling all other threads. Their samples stay in the queue. */
void sampler_keep_threads(struct sampler *sampler, const pid_t *tids, size_t count);

/* Empties the rings into the queue. If that is full, samples are dropped and count as lost. */
void sampler_poll(struct sampler *sampler);

/* Polls, and returns the queued records up to the time at which all rings are known to be read. */
struct records sampler_take(struct sampler *sampler);

struct sampler_totals sampler_totals(const struct sampler *sampler);

#endif
