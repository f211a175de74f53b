/* estimate PID SAMPLES ROUNDS: judges a process's main thread at the table's rate. Each round
 * starts afresh, apart from the decoded code, and prints a line of JSON. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/perf/pmu.h"
#include "stalltop/profile/profiler.h"
#include "stalltop/sampling/budget.h"

#define POLL_US 50000

static int judge(struct profiler *profiler, pid_t pid, unsigned samples)
{
	struct sampling_target target = { SCOPE_THREAD, pid, SAMPLING_PERIOD_NS, .scale = 1,
					  .busy_share = 1 };
	struct task_sample task = { .figures[FIGURE_CPU_SECONDS].number = 1 };
	const struct value *figures = task.figures;
	clockid_t clock;

	sampler_set_targets(profiler_sampler(profiler), &target, 1);
	if (target.result < 0 || clock_getcpuclockid(pid, &clock) != 0)
		return target.result < 0 ? target.result : -ESRCH;

	const uint64_t before_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
	const uint64_t end_ns = clock_read_ns(clock) + (uint64_t)samples * SAMPLING_PERIOD_NS;

	while (clock_read_ns(clock) < end_ns && kill(pid, 0) == 0) {
		usleep(POLL_US);
		profiler_drain(profiler);
	}
	profiler_estimate(profiler, &task);

	const uint64_t cost_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - before_ns;

	printf("{\"quality\": \"%s\", \"low\": %.3f, \"high\": %.3f, \"kernel\": %.3f, "
	       "\"samples\": %.0f, \"us_per_sample\": %.2f}\n",
	       quality_name(figures[FIGURE_EST_MEMORY_SECONDS].quality),
	       figures[FIGURE_EST_MEMORY_SECONDS].number,
	       figures[FIGURE_EST_MEMORY_HIGH_SECONDS].number,
	       figures[FIGURE_EST_KERNEL_SECONDS].number, figures[FIGURE_EST_SAMPLES].number,
	       (double)cost_ns / 1000 / samples);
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
	if (observer_check(&machine, &err) < 0) {
		fprintf(stderr, "estimate: %s\n", err.message);
		return 1;
	}

	const pid_t pid = (pid_t)strtol(argv[1], NULL, 10);
	int code = 0;

	for (long round = strtol(argv[3], NULL, 10); round > 0 && code == 0; round--) {
		struct profiler *profiler =
			profiler_new(&(struct profiler_options){ .machine = &machine,
								 .estimate = true,
								 .estimate_only = true,
								 .kernel_mode = true });

		code = judge(profiler, pid, strtoul(argv[2], NULL, 10));
		profiler_free(profiler);
	}
	if (code < 0)
		fprintf(stderr, "estimate: cannot sample %d: %s\n", pid, strerror(-code));
	return code < 0;
}
