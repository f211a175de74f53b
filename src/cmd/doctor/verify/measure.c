/* Runs each workload in a thread named after it. Only one group is open at a time, so that nothing
 * is multiplexed. */
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>

#include "stalltop/base/clock.h"
#include "stalltop/perf/task_counters.h"
#include "stalltop/proc/system.h"
#include "verify.h"

/* Each group counts for several short slices, so that a disturbance affects all of them alike. */
#define ROUNDS 3
#define SLICE_NS (7 * NS_PER_MS)
#define ALWAYS_ON_SLICE_NS (25 * NS_PER_MS)
#define WARM_UP_NS (20 * NS_PER_MS)

struct workload_job {
	const struct verification *verification;
	unsigned core_type;
	enum workload workload;
	struct workspace *workspace;
	struct workload_run *run;
	int result; /* 0 or -errno. */
};

/* Uses the thread's CPU time, so that a busy machine does not cut the work short. */
static void work_for(struct workspace *workspace, uint64_t ns)
{
	const uint64_t end_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + ns;

	do
		workspace->step(workspace);
	while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns);
}

static double sys_seconds(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_THREAD, &usage);
	return (double)usage.ru_stime.tv_sec + (double)usage.ru_stime.tv_usec / 1e6;
}

static int count_slice(const struct workload_job *job, size_t index)
{
	const struct plan *plan = job->verification->plan;
	const bool always_on = plan->groups[index].always_on;
	const struct group_target self = { .cpu = -1, .kernel_mode = plan->kernel_mode };
	struct group group;
	struct reading reading;
	int result = group_open(&group, &plan->groups[index],
				metrics_machine(job->verification->metrics), &self);

	if (result < 0)
		return result;
	/* A hypervisor can be slow to start counters, so the counts up to here are dropped. */
	group_read(&group, &reading);

	const double sys_before = sys_seconds();
	const uint64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	work_for(job->workspace, always_on ? ALWAYS_ON_SLICE_NS : SLICE_NS);
	if (always_on) {
		job->run->cpu_seconds +=
			ns_to_seconds(clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
		job->run->sys_seconds += sys_seconds() - sys_before;
	}
	result = group_read(&group, &reading);
	reading_accumulate(&job->run->readings[index], &reading);
	group_close(&group);
	return result;
}

static void *do_job(void *argument)
{
	struct workload_job *job = argument;
	const struct plan *plan = job->verification->plan;
	const struct machine *machine = metrics_machine(job->verification->metrics);
	cpu_set_t cpus;

	pthread_setname_np(pthread_self(), workload_name(job->workload));
	if (machine->core_type_count > 1 && sched_getaffinity(0, sizeof(cpus), &cpus) == 0) {
		CPU_AND(&cpus, &cpus, &machine->core_types[job->core_type].cpus);
		if (sched_setaffinity(0, sizeof(cpus), &cpus) < 0) {
			job->run->skipped_for = "may not run on these CPUs";
			return NULL;
		}
	}
	work_for(job->workspace, WARM_UP_NS);
	for (unsigned round = 0; round < ROUNDS; round++)
		for (size_t i = 0; i < plan->group_count && job->result == 0; i++)
			if (plan->groups[i].core_type == job->core_type)
				job->result = count_slice(job, i);
	return NULL;
}

static int measure_workload(struct verification *verification, enum workload workload)
{
	const struct machine *machine = metrics_machine(verification->metrics);
	const size_t groups = verification->plan->group_count;
	struct workspace workspace;
	/* Half of the available memory is left for whatever else runs here. */
	const char *skipped_for =
		workspace_open(&workspace, workload, machine, mem_available_find(false).bytes / 2);
	int result = 0;

	for (unsigned core = 0; core < machine->core_type_count && result == 0; core++) {
		struct workload_run *run = &verification->cores[core].runs[workload];
		struct workload_job job = { verification, core, workload, &workspace, run, 0 };
		pthread_t thread;

		run->skipped_for = skipped_for;
		run->readings = arena_alloc(&verification->arena, groups * sizeof(*run->readings));
		for (size_t i = 0; i < groups; i++)
			run->readings[i].group = i;
		if (skipped_for)
			continue;
		result = -pthread_create(&thread, NULL, do_job, &job);
		if (result == 0) {
			pthread_join(thread, NULL);
			result = job.result;
		}
	}
	workspace_close(&workspace);
	return result;
}

int verification_measure(struct verification *verification, struct error *err)
{
	for (enum workload workload = 0; workload < WORKLOAD_COUNT; workload++) {
		const int result = measure_workload(verification, workload);

		if (result < 0)
			return error_set(err, result, "cannot count the workload %s: %s",
					 workload_name(workload), strerror(-result));
	}
	return 0;
}
