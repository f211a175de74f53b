/* estimate PID SAMPLES ROUNDS: judges a process's main thread, and prints a line of JSON a round.
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/perf/pmu.h"
#include "stalltop/profile/profiler.h"

#define POLL_US 100000

static int judge(struct profiler *profiler, pid_t pid, unsigned samples)
{
	const int code = profiler_add_thread(profiler, pid, samples);
	clockid_t clock;

	if (code < 0 || clock_getcpuclockid(pid, &clock) != 0)
		return code < 0 ? code : -ESRCH;

	const uint64_t before_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
	const uint64_t end_ns = clock_read_ns(clock) + (uint64_t)samples * SAMPLE_PERIOD_NS;

	/* The samples are judged at once, as those of a burst in the table are. */
	while (clock_read_ns(clock) < end_ns && kill(pid, 0) == 0)
		usleep(POLL_US);
	profiler_keep_threads(profiler, NULL, 0);

	const struct estimate estimate = profiler_estimate(profiler);
	const uint64_t cost_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - before_ns;

	printf("{\"quality\": \"%s\", \"low\": %.3f, \"high\": %.3f, \"kernel\": %.3f, "
	       "\"data_bytes\": %.0f, \"us_per_sample\": %.2f}\n",
	       quality_name(estimate.quality), estimate.low, estimate.high, estimate.kernel,
	       estimate.data_bytes, (double)cost_ns / 1000 / samples);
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
	struct profiler *profiler = profiler_new(&(struct profiler_options){
		.machine = &machine, .estimate = true, .estimate_only = true });
	int code = 0;

	for (long round = strtol(argv[3], NULL, 10); round > 0 && code == 0; round--)
		code = judge(profiler, pid, strtoul(argv[2], NULL, 10));
	profiler_free(profiler);
	if (code < 0)
		fprintf(stderr, "estimate: cannot sample %d: %s\n", pid, strerror(-code));
	return code < 0;
}
