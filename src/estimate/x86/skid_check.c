/* Where a timer interrupt lands is a property of the core, so it is tried on a known case. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../observation.h"
#include "stalltop/base/clock.h"
#include "stalltop/estimate/estimator.h"

/* Larger than any L2, so that each load takes far longer than the rest of the loop. */
#define CYCLE_LINES (8 * 1024 * 1024 / LINE_BYTES)
#define PERIOD_NS 200000
#define SAMPLES 80
#define MIN_SAMPLES 20
#define MAX_CPU_NS (300 * NS_PER_MS)
#define MIN_SHARE 0.6

struct chase_line {
	const struct chase_line *next;
	char padding[LINE_BYTES - sizeof(void *)];
};

static struct chase_line *make_cycle(void)
{
	struct chase_line *ring = xcalloc(CYCLE_LINES, sizeof(*ring));

	/* These constants give a congruential generator its full period: one cycle of all lines. */
	for (size_t i = 0; i < CYCLE_LINES; i++)
		ring[i].next = &ring[(i * 1664525 + 1013904223) % CYCLE_LINES];
	return ring;
}

/* In assembly, to be the same with any compiler. The multiplications take the samples of a core
 * that lands late. Gives the address of the load. */
static __attribute__((noinline)) uint64_t chase(const struct chase_line **at)
{
	unsigned trips = 20000;
	uint64_t load;

	__asm__ volatile("lea 1f(%%rip), %[load]\n"
			 "1: mov (%[at]), %[at]\n"
			 "imul $1, %[at], %[at]\n"
			 "imul $1, %[at], %[at]\n"
			 "dec %[trips]\n"
			 "jnz 1b"
			 : [at] "+r"(*at), [trips] "+r"(trips), [load] "=&r"(load)
			 :
			 : "cc", "memory");
	return load;
}

struct trial {
	struct estimator *estimator;
	unsigned samples;
};

static void take(void *context, const struct sample *sample)
{
	struct trial *trial = context;

	trial->samples++;
	estimator_add(trial->estimator, sample);
}

/* How many samples the estimator blames on the load. */
static double run(struct trial *trial, struct sampler *sampler, const struct chase_line *at)
{
	const uint64_t stop_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + MAX_CPU_NS;
	double drain_at = SAMPLES;
	uint64_t load;
	bool late;

	do {
		load = chase(&at);
		late = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) >= stop_ns;

		/* While the host runs another guest, this count advances and no samples come. */
		const double expected = sampler_expected(sampler);

		if (late || expected >= drain_at) {
			sampler_drain(sampler, take, trial);
			drain_at = expected + SAMPLES;
		}
	} while (!late && trial->samples < SAMPLES / 2);

	const struct estimate estimate = estimator_conclude(trial->estimator, 0);

	for (size_t i = 0; i < estimate.blamed_ip_count; i++)
		if (estimate.blamed_ips[i].ip == load)
			return estimate.blamed_ips[i].samples;
	return 0;
}

int estimator_check(const struct machine *machine, struct error *err)
{
	struct perf_event_attr timer = {
		.size = sizeof(timer),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = PERIOD_NS,
	};
	const struct sampler_options options = { .attr = &timer,
						 .registers = true,
						 .room = SAMPLES };
	struct chase_line *ring = make_cycle();
	struct sampler *sampler;
	const int code = sampler_open(&sampler, &options);

	if (code < 0) {
		free(ring);
		return error_set(err, code, "cannot take timer samples: %s", strerror(-code));
	}

	struct trial trial = { .estimator = estimator_new(machine, getpid()) };
	const double on_load = run(&trial, sampler, ring);

	estimator_free(trial.estimator);
	sampler_close(sampler);
	free(ring);
	if (trial.samples < MIN_SAMPLES)
		return error_set(err, -ENOTSUP, "the timer gave only %u samples of a trial run",
				 trial.samples);
	if (on_load < MIN_SHARE * trial.samples)
		return error_set(err, -ENOTSUP,
				 "on this CPU only %.0f of %u timer samples land after a slow load",
				 on_load, trial.samples);
	return 0;
}
