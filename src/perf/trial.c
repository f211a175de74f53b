/* Opens a group on the calling thread, and watches whether it counts. */
#include "trial.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/clock.h"
#include "stalltop/proc/file.h"
#include "stalltop/proc/system.h"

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

enum quality trial_availability(const struct trials *trials, const struct event *event)
{
	const struct group_plan alone = { .core_type = trials->core_type,
					  .count = 1,
					  .events = { *event } };
	const struct group_target self = { .cpu = -1,
					   .kernel_mode = trials->kernel_mode,
					   .disabled = true };
	struct group group;

	if (is_unimplemented(&trials->machine->core_types[trials->core_type], event))
		return QUALITY_UNSUPPORTED;

	const int result = group_open(&group, &alone, trials->machine, &self);

	group_close(&group);
	if (result == 0)
		return QUALITY_MEASURED;
	return result == -EACCES ? QUALITY_DENIED : QUALITY_UNSUPPORTED;
}
