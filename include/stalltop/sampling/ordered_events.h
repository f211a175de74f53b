/* Many samplers as one stream, in order of time. */
#ifndef STALLTOP_SAMPLING_ORDERED_EVENTS_H
#define STALLTOP_SAMPLING_ORDERED_EVENTS_H

#include "stalltop/profile/profiler.h"
#include "stalltop/profile/tally.h"

/* The kernel maps no buffer for an inherited event unless it is bound to a CPU. So there is a tap
 * for each CPU, shared by the threads; or, without inheritance, one for each thread. */
struct tap {
	pid_t tid; /* 0 for a CPU's. */
	struct sampler *timer;
	struct sampler *misses[MACHINE_MAX_CORE_TYPES];
};

/* Samples and notices, in order of time. */
struct records {
	struct queued *list;
	size_t count;
	size_t timer_samples;
};

void records_tally(const struct records *records, struct tally *tally);
void records_drop_samples(struct records *records);
void records_free(struct records *records);

/* Starts zeroed, apart from `options`, `misses` and `registers`. */
struct feed {
	struct profiler_options options;
	bool misses, registers;
	struct tap *taps;
	size_t tap_count;
	struct queued *queue;
	size_t queued_count;
	uint64_t latest_ns;
	double retired;	  /* What the timers that were closed had expected. */
	double delivered; /* Timer samples. */
	double lost;	  /* Records of any kind that found a timer's buffer full. */
};

/* Whether every core type can sample last-level misses. */
bool feed_can_sample_misses(const struct profiler_options *options);

int feed_add_thread(struct feed *feed, pid_t tid); /* Returns 0 or -errno. */
void feed_keep_threads(struct feed *feed, const pid_t *tids, size_t count);
struct records feed_drain(struct feed *feed);  /* Never blocks. */
double feed_expected(const struct feed *feed); /* Timer samples, since the start. */
void feed_free(struct feed *feed);

#endif
