/* A plan lists the groups of events that this machine can count, as found by opening them. It does
 * not change once it is shared. */
#ifndef STALLTOP_MODEL_PLAN_H
#define STALLTOP_MODEL_PLAN_H

#include <stdatomic.h>
#include <stdbool.h>

#include "stalltop/model/event.h"
#include "stalltop/model/value.h"

#define GROUP_MAX_EVENTS 10

enum counters {
	COUNTERS_AUTO,
	COUNTERS_HARDWARE,
	COUNTERS_SOFTWARE,
	COUNTERS_PROC
};

enum kernel_mode {
	KERNEL_MODE_AUTO,
	KERNEL_MODE_REQUIRED,
	KERNEL_MODE_EXCLUDED
};

/* Why the counters are not hardware ones. */
enum fallback {
	FALLBACK_NONE,
	FALLBACK_CHOSEN, /* The user asked for less. */
	FALLBACK_NO_PMU,
	FALLBACK_PMU_COUNTS_NOTHING,
	FALLBACK_PARANOID,
	FALLBACK_SECCOMP,
	FALLBACK_SECURITY_POLICY,
	FALLBACK_NO_PERF_EVENTS,
};

/* Events that are on the PMU together or not at all. The first is the leader of their set. */
struct group_plan {
	unsigned core_type;
	unsigned set;
	/* True for one group of SET_MAIN for each core type. The others are multiplexed on
	 * demand, and so are the events of SET_MAIN that did not fit. */
	bool always_on;
	/* The user's events that need no counter. It has no leader, serves every core type, and is
	 * counted all the time beside the always-on group. Such groups come last. */
	bool software;
	bool unmultiplexed; /* Another tool counted it all the time, so it needs no scaling. */
	size_t count;
	struct event events[GROUP_MAX_EVENTS];
};

struct omitted_event {
	unsigned core_type;
	char name[EVENT_NAME_SIZE];
	enum quality reason;
};

struct plan {
	atomic_uint references;
	enum counters counters; /* Never COUNTERS_AUTO. */
	bool kernel_mode;	/* Whether counts include it. */
	enum fallback fallback;
	char reason[96]; /* The fallback in a few words: "this VM has no PMU". */
	bool pmu_busy;	 /* Another program held the whole PMU during the trials. */
	/* Without hardware counters there are only software groups, besides a task's figures. */
	struct group_plan *groups;
	size_t group_count;
	struct omitted_event *omitted;
	size_t omitted_count;
};

struct plan *plan_new(void); /* Empty, with one reference. */
const struct plan *plan_retain(const struct plan *plan);
void plan_release(const struct plan *plan); /* Accepts NULL. */

static inline bool group_is_multiplexed(const struct group_plan *group)
{
	return !group->always_on && !group->software;
}

void plan_omit(struct plan *plan, unsigned core_type, const char *event_name, enum quality reason);

/* Returns the first group that has the event and sets `*slot`, or returns NULL. */
const struct group_plan *plan_find_event(const struct plan *plan, const char *event_name,
					 size_t *slot);

/* Returns the reason that an event is in no group. */
enum quality plan_absence(const struct plan *plan, unsigned core_type, const char *event_name);

const char *counters_name(enum counters counters); /* As on the command line and in JSON. */

#endif
