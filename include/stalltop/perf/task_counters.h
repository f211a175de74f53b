/* Some groups of a plan, opened on every thread of a target and read together. */
#ifndef STALLTOP_PERF_TASK_COUNTERS_H
#define STALLTOP_PERF_TASK_COUNTERS_H

#include "stalltop/perf/pmu.h"
#include "stalltop/perf/readings.h"

#define GROUP_SPEC_MAX_GROUPS (MACHINE_MAX_CORE_TYPES + MAX_USER_EVENTS / GROUP_MAX_EVENTS + 2)

/* Which groups each thread gets. The machine and the plan must outlive it. */
struct group_spec {
	const struct machine *machine;
	const struct plan *plan;
	size_t count;
	unsigned indexes[GROUP_SPEC_MAX_GROUPS]; /* Into the plan's groups. */
	size_t timed_count; /* This many of the first groups tell for how long a thread counted. */
	size_t software_count; /* How many hold the user's software events. */
	bool has_task_clock;
	size_t descriptors; /* For one thread. */
};

/* The events of the task-clock group. It is in no plan, so its readings have the index that follows
 * the plan's last group. Without kernel mode it has only the clock, because the kernel would leave
 * the switches and most faults at 0. */
enum {
	SOFTWARE_CLOCK,
	SOFTWARE_FAULTS,
	SOFTWARE_SWITCHES,
	SOFTWARE_MIGRATIONS,
	SOFTWARE_EVENTS
};

/* All that counts all the time: the always-on groups, or without a PMU the task-clock group, and
 * the user's software events. */
void group_spec_init(struct group_spec *spec, const struct machine *machine,
		     const struct plan *plan);

/* Only the user's software events, for tasks whose other counts come from the CPUs. */
void group_spec_init_software(struct group_spec *spec, const struct machine *machine,
			      const struct plan *plan);

/* Only the plan's group `index`. */
void group_spec_init_one(struct group_spec *spec, const struct machine *machine,
			 const struct plan *plan, size_t index);

/* Does nothing if the spec has the task-clock group already. */
void group_spec_add_task_clock(struct group_spec *spec);

/* Whether the counters give faults, switches and migrations. */
bool group_spec_has_figures(const struct group_spec *spec);

struct task_counters;

/* With INHERIT_THREADS, counts the process `target.tid` and the threads that it starts later. With
 * INHERIT_ALL, counts its descendants too. Returns 0, or -errno and sets `*counters` to NULL. */
int task_counters_open(struct task_counters **counters, const struct group_spec *spec,
		       struct group_target target);

/* The same for one thread, or for a whole process. They fail with -EAGAIN if the process starts
 * threads too fast to be attached. */
int task_counters_open_thread(struct task_counters **counters, const struct group_spec *spec,
			      pid_t tid);
int task_counters_open_process(struct task_counters **counters, const struct group_spec *spec,
			       pid_t pid);

/* Why there are no counts after an open that returned `result`. It is QUALITY_MEASURED after a
 * success, and after a failure that will pass. */
enum quality refusal_of(int result);

void task_counters_enable(const struct task_counters *counters, bool enabled); /* Accepts NULL. */
size_t task_counters_descriptors(const struct task_counters *counters);

/* The first group of the first thread. Returns NULL for NULL. */
const struct group *task_counters_first_group(const struct task_counters *counters);

/* Whether a thread that started during the attach may be uncounted. */
bool task_counters_may_miss_threads(const struct task_counters *counters);

/* Adds what was counted since the last call. After a failure the counters are of no more use.
 * Accepts NULL, which has counted nothing. */
bool task_counters_read(struct task_counters *counters, struct readings *readings);

/* Sets `*counters` to NULL, which it may be already. */
void task_counters_close(struct task_counters **counters);

#endif
