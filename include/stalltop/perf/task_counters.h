/* The always-on counters of one thread or one process. */
#ifndef STALLTOP_PERF_TASK_COUNTERS_H
#define STALLTOP_PERF_TASK_COUNTERS_H

#include "stalltop/perf/pmu.h"

/* The groups that every counted thread gets under a plan. It does not own the plan. */
struct group_spec {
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

/* A task's readings in one interval. Starts zeroed; free `list`. */
struct readings {
	struct reading *list;
	size_t count;
	uint64_t enabled_ns, running_ns; /* Of the always-on groups. */
};

struct task_counters;

void group_spec_init(struct group_spec *spec, const struct machine *machine,
		     const struct plan *plan);

/* A spec of the plan's software groups alone, for tasks whose other counts come from elsewhere. */
void group_spec_init_software(struct group_spec *spec, const struct machine *machine,
			      const struct plan *plan);

/* Whether the counters give faults, switches and migrations. */
bool group_spec_has_figures(const struct group_spec *spec);

/* Both return 0 or -errno. A process's meter also counts the threads that it starts later. */
int task_counters_open_thread(struct task_counters **counters, const struct group_spec *spec,
			      pid_t tid);
int task_counters_open_process(struct task_counters **counters, const struct group_spec *spec,
			       pid_t pid);

/* The same for each of `tids` that still exists, with `target` saying how. */
int task_counters_open_threads(struct task_counters **out, const struct group_spec *spec,
			       const pid_t *tids, size_t count, struct group_target target);
void task_counters_enable(const struct task_counters *counters, bool enabled);

/* Why there are no counts, after a failure to open a group. QUALITY_MEASURED for one that will
 * pass. */
enum quality refusal_of(int result);

size_t task_counters_descriptors(const struct task_counters *counters);

/* Whether a thread that started during the attach may have escaped it. */
bool task_counters_may_miss_threads(const struct task_counters *counters);

/* Adds what was counted since the last call. After a failure the meter is of no more use. */
bool task_counters_read(struct task_counters *counters, const struct group_spec *spec,
			struct readings *readings);

void task_counters_close(
	struct task_counters **counters); /* Accepts a NULL meter, and leaves one. */

void readings_add(struct readings *readings, const struct reading *reading);

#endif
