/* estimate PID SAMPLES ROUNDS: judges a process's main thread, and prints a line of JSON a round.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/estimate/estimator.h"
#include "stalltop/perf/pmu.h"

#define DRAIN_US 100000

static int judge(struct estimator *estimator, pid_t pid, unsigned samples)
{
	const struct sampler_options options = { .tid = pid,
						 .registers = true,
						 .room = 2 * samples };
	struct sampler *sampler;
	const int code = sampler_open(&sampler, &options);

	if (code < 0)
		return code;

	const uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	double expected = 0;

	while (expected < samples && kill(pid, 0) == 0) {
		usleep(DRAIN_US);
		expected = sampler_expected(sampler);
		sampler_drain(sampler, estimator_add, estimator);
	}

	const struct estimate estimate = estimator_conclude(estimator, expected);
	const uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;

	printf("{\"quality\": \"%s\", \"low\": %.3f, \"high\": %.3f, \"kernel\": %.3f, "
	       "\"data_bytes\": %.0f, \"us_per_sample\": %.2f}\n",
	       quality_name(estimate.quality), estimate.low, estimate.high, estimate.kernel,
	       estimate.data_bytes, (double)cost_ns / 1000 / (expected + 1));
	sampler_close(sampler);
	return 0;
}

int main(int argc, char **argv)
{
	struct machine machine;
	struct error err;

	if (argc != 4) {
		fputs("usage: estimate PID SAMPLES ROUNDS\n", stderr);
		return 2;
	}
	machine_identify(&machine);
	if (estimator_check(&machine, &err) < 0) {
		fprintf(stderr, "estimate: %s\n", err.message);
		return 1;
	}

	const pid_t pid = (pid_t)strtol(argv[1], NULL, 10);
	struct estimator *estimator = estimator_new(&machine, pid);
	int code = 0;

	for (long round = strtol(argv[3], NULL, 10); round > 0 && code == 0; round--)
		code = judge(estimator, pid, strtoul(argv[2], NULL, 10));
	estimator_free(estimator);
	if (code < 0)
		fprintf(stderr, "estimate: cannot sample %d: %s\n", pid, strerror(-code));
	return code < 0;
}
