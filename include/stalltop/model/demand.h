/* A demand says what is being shown, so that nothing else is collected. It may be copied freely. */
#ifndef STALLTOP_MODEL_DEMAND_H
#define STALLTOP_MODEL_DEMAND_H

#include "stalltop/model/snapshot.h"

#define INTERVAL_MIN_S 0.1
#define INTERVAL_DEFAULT_S 2
#define INTERVAL_MAX_S 3600.0

#define IDLE_BELOW_MAX_PCT 1e6

#define FILTER_MAX_PIDS 256
#define FILTER_NAME_SIZE 128
#define DEMAND_MAX_DRILLDOWN_REQUEST 64

/* A task has to meet every condition that is set. Zeroed, it lets everything through. */
struct task_filter {
	pid_t pids[FILTER_MAX_PIDS]; /* Processes, or single threads. */
	/* The process of each, or 0 if collect_resolve_filter() has not looked it up. */
	pid_t processes[FILTER_MAX_PIDS];
	size_t pid_count;
	char name[FILTER_NAME_SIZE]; /* Part of the name, in any case. */
	bool by_command;	     /* It may also be part of the command line. */
	bool exact; /* Letter case matters, and with `by_command` the name is not searched. */
	/* A path such as "/system.slice". Those below it match too. It needs demand.cgroups. */
	char cgroup[CGROUP_MAX_BYTES + 1];
	bool by_user;
	uid_t uid;
	bool launched;
};

/* A drill-down: the sets of events to multiplex on a program. It names the program or one of its
 * tasks. If it names neither, it holds for all of the busiest programs. */
struct drilldown_request {
	struct task_id task;
	uint64_t program;
	set_mask sets;
	bool pinned; /* The sets are for the task alone, which is counted however light. */
};

struct demand {
	uint64_t interval_ns;
	enum kernel_mode kernel_mode;
	/* Only these tasks get counters. Those named by ID are listed even when idle. */
	struct task_filter filter;
	bool threads;
	bool idle;
	bool commands;
	bool cgroups;	     /* Each task's path. */
	bool cgroup_samples; /* The figures of those cgroups too. */
	bool cpus;
	bool ancestors;	     /* Lists the idle ancestors of the processes that ran. */
	figure_mask figures; /* The others may be left pending. */
	set_mask sets; /* Besides SET_MAIN, for as many of the busiest programs as is affordable. */
	event_mask events; /* The user's events, for every task that has counters. */
	/* The most important comes first. */
	struct drilldown_request drilldown_requests[DEMAND_MAX_DRILLDOWN_REQUEST];
	size_t drilldown_request_count;
	/* Gets every figure, and is listed even when idle. Its PID is 0 if there is none. */
	struct task_id inspected;
	uint64_t inspected_program; /* The key of a program to profile in its place, or 0. */
	bool source_lines;	    /* Of the inspected task's functions. They are slow to load. */
};

/* The consequences of replacing one demand with another. */
struct demand_change {
	bool moves_counters; /* The interval that is under way has to start again. */
	bool lacks_data;     /* The last snapshot lacks something, so take the next at once. */
	bool reschedules;    /* The source's next step may be due at another time. */
};

struct demand_change demand_compare(const struct demand *before, const struct demand *after);

bool task_filter_matches(const struct task_filter *filter, const struct task_sample *task);
bool task_filter_is_set(const struct task_filter *filter);
bool task_filter_equal(const struct task_filter *a, const struct task_filter *b);

/* Whether `pids` has the task or its process. A process also matches by one of its threads. */
bool task_filter_names(const struct task_filter *filter, const struct task_id *id);

/* Whether the task matches, or could once its command line is known. */
bool task_filter_may_match(const struct task_filter *filter, const struct task_sample *task);

/* Like strcmp(), but a slash sorts first, so that "/a/b" comes before "/a.slice". */
int cgroup_compare_paths(const char *one, const char *other);

/* Whether `path` is `top` or below it. */
bool cgroup_is_within(const char *path, const char *top);

#endif
