/* Measures the skid of timer samples on this CPU, on a pointer chase whose slow load is known. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../waits.h"
#include "stalltop/base/clock.h"

/* Larger than any L2, so that each load takes far longer than the rest of the loop. */
#define CYCLE_LINES (8 * 1024 * 1024 / LINE_BYTES)
#define PERIOD_NS 200000
#define SAMPLES 80
#define MIN_SAMPLES 20
#define MAX_CPU_NS (300 * NS_PER_MS)
#define MIN_SHARE 0.6

/* A trial can fail merely because the machine was busy. */
#define MAX_TRIALS 3

struct chase_line {
	const struct chase_line *next;
	char padding[LINE_BYTES - sizeof(void *)];
};

/* Returns the address of the load. The loop is in assembly so that every compiler gives the same
 * code. On a core with more skid, the samples fall on the multiplications. */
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

/* Samples the chase into `records`, and finds the address of its load. Returns 0 or -errno. */
static int sample_chase(const struct machine *machine, struct records *records, uint64_t *load)
{
	struct chase_line *lines = xcalloc(CYCLE_LINES, sizeof(*lines));
	const struct chase_line *at = lines;

	/* These constants give a congruential generator its full period: one cycle of all lines. */
	for (size_t i = 0; i < CYCLE_LINES; i++)
		lines[i].next = &lines[(i * 1664525 + 1013904223) % CYCLE_LINES];

	const uint64_t stop_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + MAX_CPU_NS;
	struct sampler *sampler = sampler_new(&(struct sampler_options){
		machine, .period_ns = PERIOD_NS, .register_mask = estimator_register_mask });
	const int result = sampler_add_thread(sampler, 0, SAMPLES);

	/* The timer also advances while the host runs another guest, so count the samples. */
	while (result == 0 && clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < stop_ns &&
	       sampler_totals(sampler).delivered * SAMPLE_PERIOD_NS < (SAMPLES - 1) * PERIOD_NS) {
		*load = chase(&at);
		sampler_poll(sampler);
	}
	*records = sampler_take(sampler);
	sampler_free(sampler);
	free(lines);
	return result;
}

static int run_trial(const struct machine *machine, struct error *err)
{
	struct maps maps = { .pid = getpid() };
	struct estimator *estimator = estimator_new(machine, &maps);
	struct decoded_record record;
	struct records records;
	unsigned samples = 0, blamed = 0;
	uint64_t load = 0;
	const int result = sample_chase(machine, &records, &load);

	for (; samples < records.count && records_decode(records.list[samples], &record); samples++)
		estimator_add(estimator, &record.sample);

	const struct memory_waits waits = estimator_conclude(estimator);

	for (size_t i = 0; i < samples; i++)
		blamed += waits.blamed[i].ip == load;
	free(waits.blamed);
	records_free(&records);
	estimator_free(estimator);
	maps_free(&maps);
	if (result < 0)
		return error_set(err, result, "cannot take timer samples: %s", strerror(-result));
	if (samples < MIN_SAMPLES)
		return error_set(err, -ENOTSUP, "the timer gave only %u samples of a trial run",
				 samples);
	if (blamed < MIN_SHARE * samples)
		return error_set(err, -ENOTSUP,
				 "on this CPU only %u of %u timer samples land after a slow load",
				 blamed, samples);
	return 0;
}

int estimator_check(const struct machine *machine, struct error *err)
{
	static struct error outcome = { .code = -EAGAIN };
	static unsigned trials;

	if (outcome.code == -EAGAIN) {
		if (run_trial(machine, &outcome) == 0)
			outcome = (struct error){ 0 };
		else
			outcome.code = ++trials < MAX_TRIALS ? -EAGAIN : -ENOTSUP;
	}
	*err = outcome;
	return outcome.code;
}
