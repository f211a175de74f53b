/* A snapshot is what was counted in one interval. It never changes once it is published. */
#ifndef STALLTOP_MODEL_SNAPSHOT_H
#define STALLTOP_MODEL_SNAPSHOT_H

#include <stdatomic.h>
#include <sys/types.h>

#include "stalltop/base/notes.h"
#include "stalltop/model/attribute.h"
#include "stalltop/model/plan.h"
#include "stalltop/model/profile.h"

#define NAME_MAX_BYTES 64
#define COMMAND_MAX_BYTES 4096
#define CGROUP_MAX_BYTES 1024

/* One group's counts in the interval, unscaled. A task may have several readings of a group, from
 * different threads: scale each by its own times, then add. */
struct reading {
	unsigned group; /* Index into the plan's groups. */
	/* On a hybrid processor, both times are only those spent on the group's core type. For a
	 * software group they are the task's CPU time, and the part of it that was counted. */
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t counts[GROUP_MAX_EVENTS];
};

/* IDs are reused, so a task is its ID and its start time. */
struct task_id {
	pid_t pid;
	pid_t tid; /* 0 for a whole process. */
	uint64_t start_ticks;
};

/* Start one with task_sample_blank(): in a zeroed one, every figure is a measured 0. Strings have
 * been through text_clean(). */
struct task_sample {
	struct task_id id;
	pid_t parent;
	uid_t uid;
	const char *name;
	const char *process_name; /* Of a thread's process; otherwise NULL. */
	const char *user;	  /* The number, until the name is known. */
	const char *command; /* NULL unless demanded, selected by the filter, and read by now. */
	const char *cgroup;  /* "/system.slice/a.service"; NULL unless demanded. */
	char state;	     /* As in ps. */
	int nice;
	unsigned threads;
	bool ran; /* In this interval. */
	/* It exited in this interval, and is in no later snapshot. The exception is a zombie, with
	 * state 'Z', which is listed like an idle task until it is reaped. */
	bool exited;
	bool launched; /* The command that stalltop started, or a descendant. */
	bool self;     /* The stalltop that took the snapshot. */
	/* If not 0, the sample is the sum of this many tasks that exited in the interval and share
	 * a name, a user and a cgroup. Its PID is 0, and its start time is a hash of the three. */
	unsigned summed;
	/* In a recording: the nameless sum of the tasks that its filter left out. It counts towards
	 * the machine's figures, and matches no filter. */
	bool unselected;
	/* The time between the two reads that its amounts come from. A delayed scan makes it differ
	 * from the snapshot's interval. It is 0 if the two are the same. */
	uint64_t interval_ns;
	struct value figures[FIGURE_COUNT];
	const char *attributes[ATTRIBUTE_COUNT]; /* NULL where there is none. */
	const struct reading *readings;
	size_t reading_count;
};

/* `activity` has only a name, figures and readings. */
struct cpu_sample {
	unsigned number;
	unsigned core_type;
	int node;
	struct task_sample activity;
};

/* What a cgroup's own files say. Only the figures that are OF_CGROUP are set. */
struct cgroup_sample {
	const char *path; /* As its tasks have it. */
	struct value figures[FIGURE_COUNT];
};

/* stalltop's own overhead in the interval. */
struct self_overhead {
	struct value cpu_seconds;
	struct value resident_bytes;
	struct value instrumented_switches; /* Context switches that its counters made slower. */
	struct value switch_seconds;	    /* What hardware counters added to each of them. */
};

struct system_sample {
	unsigned cpu_count; /* Online now. */
	unsigned process_count;
	bool partial;		     /* Some of the machine's tasks are hidden. */
	struct value busy_seconds;   /* Summed over the CPUs. */
	struct value steal_share;    /* Of the time that the CPUs wanted to run. */
	struct value thermal_events; /* More than 0 if a CPU was slowed for being hot. */
};

enum engine {
	ENGINE_AUTO,
	ENGINE_TASK,
	ENGINE_BPF
};

struct snapshot {
	atomic_uint references;
	uint64_t wall_time_ns; /* At the end of the interval, since the epoch. */
	uint64_t interval_ns;  /* As measured. Never 0. */
	const struct plan *plan;
	enum engine engine; /* Never ENGINE_AUTO. */
	struct system_sample system;
	struct self_overhead cost;
	/* The user that the demand's filter names, who may have no task. NULL if not known. */
	const char *filter_user;
	uid_t filter_uid;
	bool cgroups; /* Whether each task has its `cgroup`. */
	bool idle;    /* Whether the idle tasks that the filter selects are all listed. */
	bool threads; /* Whether the tasks are threads, or whole processes. */
	/* In no order: every task that ran, whatever the filter; tasks that were in an earlier
	 * snapshot and have exited; and idle ones on demand. */
	struct task_sample *tasks;
	size_t task_count;
	/* On demand, by number. The task engine then counts these and not the tasks, if it may. */
	struct cpu_sample *cpus;
	size_t cpu_count;
	/* On demand, in strcmp() order: the cgroups of the selected tasks, and their ancestors. */
	struct cgroup_sample *cgroup_samples;
	size_t cgroup_count;
	/* The busiest threads of the process being inspected, busiest first. Without counters. */
	struct task_sample *inspected_threads;
	size_t inspected_thread_count;
	/* The functions of the task or program being inspected, over the last several seconds. */
	struct task_id profiled;
	uint64_t profiled_program;
	const struct profile *profile; /* NULL if there is none, and then the quality says why. */
	enum quality profile_quality;
	struct notes notes; /* What limits the figures, most important first. */
	struct arena arena;
};

/* Returns a zeroed sample, in which every figure that a task can have is absent for `reason`. */
struct task_sample task_sample_blank(enum quality reason);

/* Sets the figures that are ZERO_IF_IDLE to 0: for a task that slept, or to start a sum. */
void task_sample_zero_amounts(struct task_sample *task);

/* A program is the processes that have one name and one cgroup. Both return its key, which is never
 * 0. A thread is part of its process's program. `cgroup` may be NULL. */
uint64_t program_key(const char *name, const char *cgroup);
uint64_t task_sample_program(const struct task_sample *task);

/* Returns the `start_ticks` of the sum that the task is part of once it has exited. It keeps a sum
 * in the same row from one snapshot to the next. */
uint64_t task_sample_sum_key(const struct task_sample *task);

/* Returns how many tasks the sample stands for. It is an estimate if a sum's CPU time is one. */
struct value task_sample_count(const struct task_sample *task);

/* Returns the seconds by which to divide the task's amounts to get rates. */
double task_sample_seconds(const struct task_sample *task, const struct snapshot *snapshot);

/* Returns the difference in time that is too small to matter to a rate over that interval. */
uint64_t interval_tolerance_ns(uint64_t interval_ns);

struct snapshot *snapshot_new(const struct plan *plan); /* Empty, with one reference. */
void snapshot_add_task(struct snapshot *snapshot, const struct task_sample *task); /* Copies. */
void snapshot_add_inspected_thread(struct snapshot *snapshot, const struct task_sample *thread);
void snapshot_add_cpu(struct snapshot *snapshot, const struct cpu_sample *cpu);

/* Appends a sample in which every figure is unsupported. The result lasts until the next call. */
struct cgroup_sample *snapshot_add_cgroup(struct snapshot *snapshot, const char *path);

void snapshot_add_note(struct snapshot *snapshot, const char *id, const char *format, ...)
	PRINTF_LIKE(3, 4);
const struct snapshot *snapshot_retain(const struct snapshot *snapshot);
void snapshot_release(const struct snapshot *snapshot); /* Accepts NULL. */

/* Returns NULL if the snapshot has no sample of that cgroup. */
const struct cgroup_sample *snapshot_find_cgroup(const struct snapshot *snapshot, const char *path);

/* Returns the user's name on the snapshot's machine, or NULL if the snapshot does not know it. */
const char *snapshot_user_name(const struct snapshot *snapshot, uid_t uid);

/* Finds the ID of a user who owns one of the snapshot's tasks. */
bool snapshot_find_user(const struct snapshot *snapshot, const char *name, uid_t *uid);

const char *engine_name(enum engine engine); /* As on the command line and in JSON. */
int task_id_compare(const struct task_id *a, const struct task_id *b);

#endif
