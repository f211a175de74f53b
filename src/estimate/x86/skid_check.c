/* Skid is a property of the core, so it is measured on a pointer chase whose slow load is known. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../waits.h"
#include "stalltop/base/clock.h"
#include "stalltop/estimate/estimator.h"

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

static struct chase_line *make_cycle(void)
{
	struct chase_line *lines = xcalloc(CYCLE_LINES, sizeof(*lines));

	/* These constants give a congruential generator its full period: one cycle of all lines. */
	for (size_t i = 0; i < CYCLE_LINES; i++)
		lines[i].next = &lines[(i * 1664525 + 1013904223) % CYCLE_LINES];
	return lines;
}

/* It is in assembly, to be the same with any compiler. On a core with more skid, the samples fall
 * on the multiplications. Returns the address of the load. */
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

/* Samples the chase into `records`, and gives the address of its load. Returns 0 or -errno. */
static int sample_chase(const struct machine *machine, struct records *records, uint64_t *load)
{
	struct chase_line *lines = make_cycle();
	const struct chase_line *at = lines;
	const uint64_t stop_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + MAX_CPU_NS;
	struct sampler *sampler =
		sampler_new(&(struct sampler_options){ .machine = machine,
						       .period_ns = PERIOD_NS,
						       .register_mask = estimator_register_mask });
	const int result = sampler_add_thread(sampler, 0, SAMPLES);

	/* While the host runs another guest the timer advances, so it is the samples that count. */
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

static double count_blamed(const struct machine *machine, const struct records *records,
			   uint64_t load)
{
	struct maps maps = { .pid = getpid() };
	struct estimator *estimator = estimator_new(machine, &maps);
	struct decoded_record record;
	double blamed = 0;

	for (size_t i = 0; i < records->count; i++)
		if (records_decode(records->list[i], &record))
			estimator_add(estimator, &record.sample);

	const struct estimate estimate = estimator_conclude(estimator, 0);

	for (size_t i = 0; i < estimate.blamed_ip_count; i++)
		if (estimate.blamed_ips[i].ip == load)
			blamed = estimate.blamed_ips[i].samples;
	estimator_free(estimator);
	maps_free(&maps);
	return blamed;
}

static int run_trial(const struct machine *machine, struct error *err)
{
	struct records records;
	uint64_t load = 0;
	const int result = sample_chase(machine, &records, &load);
	const double blamed = count_blamed(machine, &records, load);
	const unsigned samples = (unsigned)records.count;

	records_free(&records);
	if (result < 0)
		return error_set(err, result, "cannot take timer samples: %s", strerror(-result));
	if (samples < MIN_SAMPLES)
		return error_set(err, -ENOTSUP, "the timer gave only %u samples of a trial run",
				 samples);
	if (blamed < MIN_SHARE * samples)
		return error_set(err, -ENOTSUP,
				 "on this CPU only %.0f of %u timer samples land after a slow load",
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
