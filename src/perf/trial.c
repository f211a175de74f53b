/* Finds out what perf_event_open(2) allows and what the PMU counts, by trying it. */
#include "trial.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/kernel.h"
#include "stalltop/proc/file.h"
#include "stalltop/proc/system.h"
#include "stalltop/proc/task.h"

/* A group that fits is scheduled at once, and a multiplexed one within about a tick. */
#define TRIAL_NS (5 * NS_PER_MS)

void trials_begin(struct trials *trials, const struct machine *machine, unsigned core_type,
		  bool kernel_mode)
{
	*trials = (struct trials){
		.machine = machine,
		.core_type = core_type,
		.kernel_mode = kernel_mode,
		.reachable = true,
	};
	if (machine->core_type_count == 1)
		return;

	trials->moved =
		sched_getaffinity(0, sizeof(cpu_set_t), &trials->affinity) == 0 &&
		sched_setaffinity(0, sizeof(cpu_set_t), &machine->core_types[core_type].cpus) == 0;
	trials->reachable = trials->moved;
}

void trials_end(const struct trials *trials)
{
	if (trials->moved)
		sched_setaffinity(0, sizeof(cpu_set_t), &trials->affinity);
}

static enum trial_outcome wait_for_count(struct group *group)
{
	const struct reading *total = &group->last;
	const uint64_t give_up_ns = clock_now_ns() + 100 * TRIAL_NS;
	struct reading delta;

	do {
		/* Give the counters some work to count. */
		for (volatile int i = 0; i < 2000; i++)
			continue;
		if (group_read(group, &delta) < 0)
			return TRIAL_REFUSED;
		if (total->counts[0] > 0)
			return TRIAL_COUNTS;
	} while (total->enabled_ns < TRIAL_NS && clock_now_ns() < give_up_ns);

	return total->running_ns > 0 ? TRIAL_COUNTS_NOTHING : TRIAL_NEVER_RUNS;
}

enum trial_outcome trial_run(const struct trials *trials, const struct group_plan *plan)
{
	const struct group_target self = { .cpu = -1, .kernel_mode = trials->kernel_mode };
	struct group group;
	const int result = group_open(&group, plan, trials->machine, &self);

	if (result < 0)
		return result == -EACCES || result == -EPERM ? TRIAL_DENIED : TRIAL_REFUSED;

	const enum trial_outcome outcome =
		trials->reachable ? wait_for_count(&group) : TRIAL_COUNTS;

	group_close(&group);
	return outcome;
}

/* The Arm driver opens any event number, even one that counts nothing. But sysfs lists a common
 * event (0 to 0x3f, and 0x4000 to 0x403f) only if the CPU implements it. */
static bool is_unimplemented(const struct core_type *type, const struct event *event)
{
	if (type->vendor != VENDOR_ARM || event->type != PERF_TYPE_RAW ||
	    (event->config & ~UINT64_C(0x403f)) != 0)
		return false;

	glob_t files;
	bool missing = file_glob(&files, PMU_DIR "/%s/events/*", type->pmu);

	for (size_t i = 0; missing && i < files.gl_pathc; i++) {
		char text[64];

		file_read(text, sizeof(text), "%s", files.gl_pathv[i]);

		const char *equals = strchr(text, '=');

		missing = !equals || strtoull(equals + 1, NULL, 16) != event->config;
	}
	globfree(&files);
	return missing;
}

/* Opens a disabled group and closes it again. Returns 0 or a positive errno. */
static int try_opening(const struct group_plan *plan, const struct machine *machine,
		       struct group_target target)
{
	struct group group;

	target.disabled = true;

	const int result = group_open(&group, plan, machine, &target);

	group_close(&group);
	return -result;
}

enum quality trial_availability(const struct trials *trials, const struct event *event)
{
	const struct group_plan alone = { .core_type = trials->core_type,
					  .count = 1,
					  .events = { *event } };
	const struct group_target self = { .cpu = -1, .kernel_mode = trials->kernel_mode };

	if (is_unimplemented(&trials->machine->core_types[trials->core_type], event))
		return QUALITY_UNSUPPORTED;

	const int error = try_opening(&alone, trials->machine, self);

	if (!error)
		return QUALITY_MEASURED;
	return error == EACCES ? QUALITY_DENIED : QUALITY_UNSUPPORTED;
}

int perf_access_try(struct group_target target)
{
	static const struct group_plan clock = {
		.count = 1,
		.events = { { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK } },
	};

	return try_opening(&clock, NULL, target);
}

void perf_access_probe(struct perf_access *access)
{
	const struct group_target threads = { .cpu = -1, .inherit = INHERIT_THREADS };
	char status[8192];

	task_read(status, sizeof(status), TASK_SELF, 0, "status");

	const char *effective = file_find_value(status, "CapEff");
	const uint64_t capabilities = effective ? strtoull(effective, NULL, 16) : 0;

	*access = (struct perf_access){
		.user_error = perf_access_try((struct group_target){ .cpu = -1 }),
		.kernel_error =
			perf_access_try((struct group_target){ .cpu = -1, .kernel_mode = true }),
		.inherit_thread = perf_access_try(threads) == 0,
		.paranoid = (int)proc_read_sysctl("kernel/perf_event_paranoid", PARANOID_UNKNOWN),
		.seccomp = file_find_number(status, "Seccomp", 0) != 0,
		.nmi_watchdog = proc_read_sysctl("kernel/nmi_watchdog", 0) == 1,
		.cap_perfmon = capabilities >> CAP_PERFMON & 1,
		.cap_sys_admin = capabilities >> CAP_SYS_ADMIN & 1,
		.cap_sys_ptrace = capabilities >> CAP_SYS_PTRACE & 1,
	};
}
