#include "stalltop/perf/task_counters.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>

#include "stalltop/proc/scanner.h"

#define ATTACH_ATTEMPTS 8

struct meter {
	bool may_miss_threads;
	size_t count;
	struct group groups[]; /* The kit's groups, for one thread after another. */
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

void meter_kit_init_software(struct meter_kit *kit, const struct machine *machine,
			     const struct plan *plan)
{
	*kit = (struct meter_kit){ .machine = machine,
				   .plan = plan,
				   .first_software = plan->group_count };
	while (kit->first_software > 0 && plan->groups[kit->first_software - 1].software) {
		kit->descriptors += plan->groups[--kit->first_software].count;
		kit->software_count++;
	}
}

void meter_kit_init(struct meter_kit *kit, const struct machine *machine, const struct plan *plan)
{
	meter_kit_init_software(kit, machine, plan);
	if (plan->counters == COUNTERS_SOFTWARE) {
		kit->indexes[0] = (unsigned)plan->group_count;
		kit->groups[kit->group_count++] = software_group;
		if (!plan->kernel_mode)
			kit->groups[0].count = SOFTWARE_CLOCK + 1;
	}
	for (unsigned i = 0; i < plan->group_count; i++) {
		if (plan->groups[i].always_on) {
			kit->indexes[kit->group_count] = i;
			kit->groups[kit->group_count++] = plan->groups[i];
		}
	}
	for (size_t i = 0; i < kit->group_count; i++)
		kit->descriptors += kit->groups[i].count;
}

bool meter_kit_has_figures(const struct meter_kit *kit)
{
	return kit->plan->counters == COUNTERS_SOFTWARE && kit->plan->kernel_mode &&
	       kit->group_count > 0;
}

static size_t groups_per_thread(const struct meter_kit *kit)
{
	return kit->group_count + kit->software_count;
}

static const struct group_plan *group_at(const struct meter_kit *kit, size_t index)
{
	return index < kit->group_count
		       ? &kit->groups[index]
		       : &kit->plan->groups[kit->first_software + index - kit->group_count];
}

static void close_groups_from(struct meter *meter, size_t first)
{
	while (meter->count > first)
		group_close(&meter->groups[--meter->count]);
}

static int add_thread(struct meter *meter, const struct meter_kit *kit,
		      const struct group_target *target)
{
	const size_t before = meter->count;

	for (size_t i = 0; i < groups_per_thread(kit); i++) {
		struct group *group = &meter->groups[meter->count];
		struct reading ignored;
		int result = group_open(group, group_at(kit, i), kit->machine, target);

		meter->count += result == 0;
		/* A thread that was born while the group was half built makes every read fail. */
		if (result == 0 && target->inherit != INHERIT_NONE)
			result = group_read(group, &ignored);
		if (result < 0) {
			close_groups_from(meter, before);
			return result;
		}
	}
	return 0;
}

int meter_open_threads(struct meter **out, const struct meter_kit *kit, const pid_t *tids,
		       size_t count, struct group_target target)
{
	struct meter *meter =
		xcalloc(1, sizeof(*meter) + count * groups_per_thread(kit) * sizeof(struct group));
	int result = 0;

	for (size_t i = 0; i < count && result == 0; i++) {
		target.tid = tids[i];
		result = add_thread(meter, kit, &target);
		/* The thread has exited, before its group was begun or before it was complete. */
		if (result == -ESRCH || result == -ENODEV)
			result = 0;
	}
	if (result == 0 && meter->count == 0)
		result = -ESRCH;
	if (result < 0)
		meter_close(&meter);
	*out = meter;
	return result;
}

static int open_threads(struct meter **meter, const struct meter_kit *kit, const pid_t *tids,
			size_t count, bool inherit)
{
	const struct group_target target = {
		.cpu = -1,
		.inherit = inherit ? INHERIT_THREADS : INHERIT_NONE,
		.kernel_mode = kit->plan->kernel_mode,
	};

	return meter_open_threads(meter, kit, tids, count, target);
}

int meter_open_thread(struct meter **meter, const struct meter_kit *kit, pid_t tid)
{
	return open_threads(meter, kit, &tid, 1, false);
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
int meter_open_process(struct meter **meter, const struct meter_kit *kit, pid_t pid)
{
	int result = 0;

	for (int attempt = 1; attempt <= ATTACH_ATTEMPTS; attempt++) {
		size_t count;
		pid_t *tids = scanner_list_threads(&count, pid);

		result = open_threads(meter, kit, tids, count, true);

		const bool raced = result == 0 && has_new_threads(pid, tids, count);

		free(tids);
		if (result == 0 && (!raced || attempt >= ATTACH_ATTEMPTS / 2)) {
			(*meter)->may_miss_threads = raced;
			return 0;
		}
		meter_close(meter);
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

void meter_enable(const struct meter *meter, bool enabled)
{
	for (size_t i = 0; i < meter->count; i++)
		group_enable(&meter->groups[i], enabled);
}

size_t meter_descriptors(const struct meter *meter)
{
	size_t descriptors = 0;

	for (size_t i = 0; i < meter->count; i++)
		descriptors += meter->groups[i].count;
	return descriptors;
}

bool meter_may_miss_threads(const struct meter *meter)
{
	return meter->may_miss_threads;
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

static bool read_software(struct group *groups, const struct meter_kit *kit, struct tally *tally)
{
	for (size_t i = 0; i < kit->software_count; i++) {
		struct reading reading;

		if (group_read(&groups[i], &reading) < 0)
			return false;
		reading.group = (unsigned)(kit->first_software + i);
		tally_add(tally, &reading);
		/* With no other group, the first of these tells how long the meter counted. */
		if (kit->group_count + i == 0) {
			tally->enabled_ns += reading.enabled_ns;
			tally->running_ns += reading.running_ns;
		}
	}
	return true;
}

bool meter_read(struct meter *meter, const struct meter_kit *kit, struct tally *tally)
{
	for (size_t first = 0; first < meter->count; first += groups_per_thread(kit)) {
		struct reading readings[MACHINE_MAX_CORE_TYPES];

		for (size_t i = 0; i < kit->group_count; i++) {
			if (group_read(&meter->groups[first + i], &readings[i]) < 0)
				return false;
			readings[i].group = kit->indexes[i];
		}
		if (kit->group_count > 1)
			share_enabled_time(readings, kit->group_count);
		for (size_t i = 0; i < kit->group_count; i++) {
			tally->enabled_ns += readings[i].enabled_ns;
			tally->running_ns += readings[i].running_ns;
			tally_add(tally, &readings[i]);
		}
		if (!read_software(&meter->groups[first + kit->group_count], kit, tally))
			return false;
	}
	return true;
}

void meter_close(struct meter **meter)
{
	if (*meter)
		close_groups_from(*meter, 0);
	free(*meter);
	*meter = NULL;
}

static bool needs_no_scaling(const struct reading *reading)
{
	return reading->running_ns == reading->enabled_ns;
}

void tally_add(struct tally *tally, const struct reading *reading)
{
	if (reading->enabled_ns == 0)
		return;

	for (size_t i = 0; i < tally->count && needs_no_scaling(reading); i++) {
		struct reading *sum = &tally->readings[i];

		if (sum->group != reading->group || !needs_no_scaling(sum))
			continue;
		sum->enabled_ns += reading->enabled_ns;
		sum->running_ns += reading->running_ns;
		for (size_t event = 0; event < GROUP_MAX_EVENTS; event++)
			sum->counts[event] += reading->counts[event];
		return;
	}
	*ARRAY_PUSH(tally->readings, tally->count) = *reading;
}
