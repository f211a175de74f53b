/* The always-on counters of one thread or one process. */
#ifndef STALLTOP_PERF_TASK_COUNTERS_H
#define STALLTOP_PERF_TASK_COUNTERS_H

#include "stalltop/perf/pmu.h"

/* The groups that every counted thread gets under a plan. It does not own the plan. */
struct meter_kit {
	const struct machine *machine;
	const struct plan *plan;
	size_t group_count;
	unsigned indexes[MACHINE_MAX_CORE_TYPES]; /* Into the plan's groups, or past them. */
	struct group_plan groups[MACHINE_MAX_CORE_TYPES];
	size_t first_software, software_count; /* The plan's software groups, which it has too. */
	size_t descriptors;		       /* For one thread. 0 if the plan has no counters. */
};

/* The software group. Without kernel mode it has only the clock: the kernel leaves the switches
 * at 0, and most faults. */
enum {
	SOFTWARE_CLOCK,
	SOFTWARE_FAULTS,
	SOFTWARE_SWITCHES,
	SOFTWARE_MIGRATIONS,
	SOFTWARE_EVENTS
};

/* A task's readings in one interval. Starts zeroed; free `readings`. */
struct tally {
	struct reading *readings;
	size_t count;
	uint64_t enabled_ns, running_ns; /* Of the always-on groups. */
};

struct meter;

void meter_kit_init(struct meter_kit *kit, const struct machine *machine, const struct plan *plan);

/* A kit of the plan's software groups alone, for tasks whose other counts come from elsewhere. */
void meter_kit_init_software(struct meter_kit *kit, const struct machine *machine,
			     const struct plan *plan);

/* Whether the counters give faults, switches and migrations. */
bool meter_kit_has_figures(const struct meter_kit *kit);

/* Both return 0 or -errno. A process's meter also counts the threads that it starts later. */
int meter_open_thread(struct meter **meter, const struct meter_kit *kit, pid_t tid);
int meter_open_process(struct meter **meter, const struct meter_kit *kit, pid_t pid);

/* The same for each of `tids` that still exists, with `target` saying how. */
int meter_open_threads(struct meter **out, const struct meter_kit *kit, const pid_t *tids,
		       size_t count, struct group_target target);
void meter_enable(const struct meter *meter, bool enabled);

/* Why there are no counts, after a failure to open a group. QUALITY_MEASURED for one that will
 * pass. */
enum quality refusal_of(int result);

size_t meter_descriptors(const struct meter *meter);

/* Whether a thread that started during the attach may have escaped it. */
bool meter_may_miss_threads(const struct meter *meter);

/* Adds what was counted since the last call. After a failure the meter is of no more use. */
bool meter_read(struct meter *meter, const struct meter_kit *kit, struct tally *tally);

void meter_close(struct meter **meter); /* Accepts a NULL meter, and leaves one. */

void tally_add(struct tally *tally, const struct reading *reading);

#endif
