#include "stalltop/perf/task_counters.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>

#include "stalltop/proc/scanner.h"

#define ATTACH_ATTEMPTS 8

struct task_counters {
	bool may_miss_threads;
	size_t count;
	struct group groups[]; /* The spec's groups, for one thread after another. */
};

static const struct group_plan software_group = {
	.count = SOFTWARE_EVENTS,
	.events = {
		[SOFTWARE_CLOCK] = { "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, 0, 0 },
		[SOFTWARE_FAULTS] = { "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 0, 0 },
		[SOFTWARE_SWITCHES] = { "switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 0, 0 },
		[SOFTWARE_MIGRATIONS] = { "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, 0, 0 },
	},
};

void group_spec_init_software(struct group_spec *spec, const struct machine *machine,
			      const struct plan *plan)
{
	*spec = (struct group_spec){ .machine = machine,
				     .plan = plan,
				     .first_software = plan->group_count };
	while (spec->first_software > 0 && plan->groups[spec->first_software - 1].software) {
		spec->descriptors += plan->groups[--spec->first_software].count;
		spec->software_count++;
	}
}

void group_spec_init(struct group_spec *spec, const struct machine *machine,
		     const struct plan *plan)
{
	group_spec_init_software(spec, machine, plan);
	if (plan->counters == COUNTERS_SOFTWARE) {
		spec->indexes[0] = (unsigned)plan->group_count;
		spec->groups[spec->group_count++] = software_group;
		if (!plan->kernel_mode)
			spec->groups[0].count = SOFTWARE_CLOCK + 1;
	}
	for (unsigned i = 0; i < plan->group_count; i++) {
		if (plan->groups[i].always_on) {
			spec->indexes[spec->group_count] = i;
			spec->groups[spec->group_count++] = plan->groups[i];
		}
	}
	for (size_t i = 0; i < spec->group_count; i++)
		spec->descriptors += spec->groups[i].count;
}

bool group_spec_has_figures(const struct group_spec *spec)
{
	return spec->plan->counters == COUNTERS_SOFTWARE && spec->plan->kernel_mode &&
	       spec->group_count > 0;
}

static size_t groups_per_thread(const struct group_spec *spec)
{
	return spec->group_count + spec->software_count;
}

static const struct group_plan *group_at(const struct group_spec *spec, size_t index)
{
	return index < spec->group_count
		       ? &spec->groups[index]
		       : &spec->plan->groups[spec->first_software + index - spec->group_count];
}

static void close_groups_from(struct task_counters *counters, size_t first)
{
	while (counters->count > first)
		group_close(&counters->groups[--counters->count]);
}

static int add_thread(struct task_counters *counters, const struct group_spec *spec,
		      const struct group_target *target)
{
	const size_t before = counters->count;

	for (size_t i = 0; i < groups_per_thread(spec); i++) {
		struct group *group = &counters->groups[counters->count];
		struct reading ignored;
		int result = group_open(group, group_at(spec, i), spec->machine, target);

		counters->count += result == 0;
		/* A thread that was born while the group was half built makes every read fail. */
		if (result == 0 && target->inherit != INHERIT_NONE)
			result = group_read(group, &ignored);
		if (result < 0) {
			close_groups_from(counters, before);
			return result;
		}
	}
	return 0;
}

int task_counters_open_threads(struct task_counters **out, const struct group_spec *spec,
			       const pid_t *tids, size_t count, struct group_target target)
{
	struct task_counters *counters = xcalloc(
		1, sizeof(*counters) + count * groups_per_thread(spec) * sizeof(struct group));
	int result = 0;

	for (size_t i = 0; i < count && result == 0; i++) {
		target.tid = tids[i];
		result = add_thread(counters, spec, &target);
		/* The thread has exited, before its group was begun or before it was complete. */
		if (result == -ESRCH || result == -ENODEV)
			result = 0;
	}
	if (result == 0 && counters->count == 0)
		result = -ESRCH;
	if (result < 0)
		task_counters_close(&counters);
	*out = counters;
	return result;
}

static int open_threads(struct task_counters **counters, const struct group_spec *spec,
			const pid_t *tids, size_t count, bool inherit)
{
	const struct group_target target = {
		.cpu = -1,
		.inherit = inherit ? INHERIT_THREADS : INHERIT_NONE,
		.kernel_mode = spec->plan->kernel_mode,
	};

	return task_counters_open_threads(counters, spec, tids, count, target);
}

int task_counters_open_thread(struct task_counters **counters, const struct group_spec *spec,
			      pid_t tid)
{
	return open_threads(counters, spec, &tid, 1, false);
}

static bool has_new_threads(pid_t pid, const pid_t *known, size_t known_count)
{
	size_t count, k = 0;
	pid_t *tids = scanner_list_threads(&count, pid);
	bool found = false;

	for (size_t i = 0; i < count && !found; i++) {
		while (k < known_count && known[k] < tids[i])
			k++;
		found = k == known_count || known[k] != tids[i];
	}
	free(tids);
	return found;
}

/* A thread that appears meanwhile may or may not have inherited its parent's group. Attaching to it
 * could count it twice, so the only cure is to start again. */
int task_counters_open_process(struct task_counters **counters, const struct group_spec *spec,
			       pid_t pid)
{
	int result = 0;

	for (int attempt = 1; attempt <= ATTACH_ATTEMPTS; attempt++) {
		size_t count;
		pid_t *tids = scanner_list_threads(&count, pid);

		result = open_threads(counters, spec, tids, count, true);

		const bool raced = result == 0 && has_new_threads(pid, tids, count);

		free(tids);
		if (result == 0 && (!raced || attempt >= ATTACH_ATTEMPTS / 2)) {
			(*counters)->may_miss_threads = raced;
			return 0;
		}
		task_counters_close(counters);
		if (result < 0 && result != -EINVAL && result != -ECHILD)
			return result;
	}
	return -EAGAIN;
}

enum quality refusal_of(int result)
{
	switch (-result) {
	case 0:
	case ESRCH:
	case EAGAIN:
		return QUALITY_MEASURED;
	case EMFILE:
	case ENFILE:
	case ENOMEM:
		return QUALITY_NO_DESCRIPTORS;
	case EBUSY:
		return QUALITY_NOT_SCHEDULED;
	case EACCES:
	case EPERM:
		return QUALITY_DENIED;
	default:
		return QUALITY_UNSUPPORTED;
	}
}

void task_counters_enable(const struct task_counters *counters, bool enabled)
{
	for (size_t i = 0; i < counters->count; i++)
		group_enable(&counters->groups[i], enabled);
}

size_t task_counters_descriptors(const struct task_counters *counters)
{
	size_t descriptors = 0;

	for (size_t i = 0; i < counters->count; i++)
		descriptors += counters->groups[i].count;
	return descriptors;
}

bool task_counters_may_miss_threads(const struct task_counters *counters)
{
	return counters->may_miss_threads;
}

/* Each group of a hybrid processor is enabled while the thread runs on any core, but can run only
 * on its own. Scaling both up to that would count the thread twice. */
static void share_enabled_time(struct reading *readings, size_t count)
{
	uint64_t enabled_ns = 0, running_ns = 0;

	for (size_t i = 0; i < count; i++) {
		running_ns += readings[i].running_ns;
		if (readings[i].enabled_ns > enabled_ns)
			enabled_ns = readings[i].enabled_ns;
	}
	for (size_t i = 0; i < count; i++) {
		const double share =
			running_ns ? (double)readings[i].running_ns / (double)running_ns : i == 0;

		readings[i].enabled_ns = (uint64_t)(share * (double)enabled_ns);
		if (readings[i].enabled_ns < readings[i].running_ns)
			readings[i].enabled_ns = readings[i].running_ns;
	}
}

static bool read_software(struct group *groups, const struct group_spec *spec,
			  struct readings *readings)
{
	for (size_t i = 0; i < spec->software_count; i++) {
		struct reading reading;

		if (group_read(&groups[i], &reading) < 0)
			return false;
		reading.group = (unsigned)(spec->first_software + i);
		readings_add(readings, &reading);
		/* With no other group, the first of these tells how long the meter counted. */
		if (spec->group_count + i == 0) {
			readings->enabled_ns += reading.enabled_ns;
			readings->running_ns += reading.running_ns;
		}
	}
	return true;
}

bool task_counters_read(struct task_counters *counters, const struct group_spec *spec,
			struct readings *readings)
{
	for (size_t first = 0; first < counters->count; first += groups_per_thread(spec)) {
		struct reading deltas[MACHINE_MAX_CORE_TYPES];

		for (size_t i = 0; i < spec->group_count; i++) {
			if (group_read(&counters->groups[first + i], &deltas[i]) < 0)
				return false;
			deltas[i].group = spec->indexes[i];
		}
		if (spec->group_count > 1)
			share_enabled_time(deltas, spec->group_count);
		for (size_t i = 0; i < spec->group_count; i++) {
			readings->enabled_ns += deltas[i].enabled_ns;
			readings->running_ns += deltas[i].running_ns;
			readings_add(readings, &deltas[i]);
		}
		if (!read_software(&counters->groups[first + spec->group_count], spec, readings))
			return false;
	}
	return true;
}

void task_counters_close(struct task_counters **counters)
{
	if (*counters)
		close_groups_from(*counters, 0);
	free(*counters);
	*counters = NULL;
}

static bool needs_no_scaling(const struct reading *reading)
{
	return reading->running_ns == reading->enabled_ns;
}

void readings_add(struct readings *readings, const struct reading *reading)
{
	if (reading->enabled_ns == 0)
		return;

	for (size_t i = 0; i < readings->count && needs_no_scaling(reading); i++) {
		struct reading *sum = &readings->list[i];

		if (sum->group != reading->group || !needs_no_scaling(sum))
			continue;
		sum->enabled_ns += reading->enabled_ns;
		sum->running_ns += reading->running_ns;
		for (size_t event = 0; event < GROUP_MAX_EVENTS; event++)
			sum->counts[event] += reading->counts[event];
		return;
	}
	*ARRAY_PUSH(readings->list, readings->count) = *reading;
}
