/* One process and its threads. Reading every thread is expensive, so only those that ran lately are
 * read, for as long as they account for the CPU time of the process. */
#ifndef STALLTOP_COLLECT_PROCESS_H
#define STALLTOP_COLLECT_PROCESS_H

#include "delta_counter.h"
#include "lookups.h"
#include "proc_figures.h"
#include "stalltop/base/clock.h"
#include "stalltop/perf/task_counters.h"
#include "stalltop/software/gc.h"
#include "stalltop/software/lookup.h"

/* The inputs that the steps of one refresh share. */
struct refresh {
	struct process_table *table;
	const struct demand *demand;
	const struct group_spec *spec; /* The always-on groups, and the plan that they are from. */
	uint64_t now_ns, interval_ns;  /* The end and the length of the last interval. */
	struct snapshot *snapshot;     /* Of that interval. Valid only while it is being filled. */
};

/* The shares of each interval in which a task is counted. */
struct duty {
	double always_on; /* 1, or else at most DRILLDOWN_WINDOW_SHARE. */
	double drilldown;
};

/* The counters of a thread or a process, or why it has none. */
struct attachment {
	struct task_counters *counters;
	enum quality refusal; /* QUALITY_MEASURED if none. */
	uint64_t retry_ns;    /* After a refusal, nothing is tried before this time. */
	uint64_t reviewed_ns, opened_ns;
	/* It would have counters, but they would slow it too much. It has them for a part of the
	 * interval at most. */
	bool part_time;
	/* The rest is kept by switch_budget.c. */
	bool exempt;
	struct duty duty;
	double debt_ns;	     /* What its counters have cost it beyond the limit. */
	double usual_cpu_ns; /* In the last interval. */
	double switches_at_start, switches_at_stop; /* Of the counters, since the last scan. */
};

struct thread {
	pid_t tid;
	bool read;     /* In this interval. */
	bool gone;     /* It has exited, and stays listed until the next interval. */
	bool reported; /* It has been in a snapshot, so its exit has to be in one too. */
	bool runs_guest;
	enum gc_role gc_role;
	uint64_t last_ran_ns;
	uint64_t read_ns, interval_ns; /* When it was last read, and how long the deltas took. */
	struct delta_counter cpu_ns, runq_ns, switches;
	struct delta_counter totals[PROC_FIGURE_COUNT]; /* Ordered like proc_figures. */
	figure_mask denied;				/* The totals whose last read was denied. */
	struct attachment attachment;
	/* The rest is known only while `details` are read. */
	char *name;
	char state;
	int nice;
	int last_cpu;
	uint64_t start_ticks;
	struct delta_counter sys_ticks, faults;
};

/* Starts zeroed. */
struct threads {
	struct thread *list; /* By ID. */
	size_t count;
	bool has_history;	/* If so, an unknown thread is new, so its totals count in full. */
	bool details;		/* Whether names and states are read too. */
	bool all_read;		/* In this interval. */
	int64_t unexplained_ns; /* CPU time that no thread accounts for, since all were read. */
};

/* How the time of a process's reaped children was divided when it was last read. */
struct reaped_split {
	long long user_ticks, all_ticks;
	double user_share; /* Of what was reaped since the read before. */
};

struct process {
	/* Has the gauges, but no user, amounts or readings. It owns its strings. */
	struct task_sample identity;
	pid_t live_tid;	   /* See task_live_thread(). */
	uint64_t ran_ns;   /* In this interval. DELTA_UNKNOWN if that is not known. */
	uint64_t since_ns; /* When its own interval began. Its identity has the length. */
	uint64_t last_ran_ns, described_ns;
	bool named;	 /* The user gave its PID, so it is listed and counted even when idle. */
	bool ancestor;	 /* It is the ancestor of a process that ran. Set only on demand. */
	bool touched;	 /* Its deltas have to be reset before the next interval. */
	bool reported;	 /* It has been in a snapshot, so its exit has to be in one too. */
	bool runs_guest; /* Looked up only while the counters leave guests out. */
	struct delta_counter sys_ticks, faults;
	/* The CPU time of the short-lived children that it reaped in this interval, or
	 * DELTA_UNKNOWN. reaped.c works it out from the rest. */
	uint64_t children_ns;
	struct delta_counter reaped_ticks;
	uint64_t known_children_ns, late_children_ns;
	struct delta_counter totals[PROC_FIGURE_COUNT]; /* Ordered like proc_figures. */
	figure_mask denied, missing; /* The totals whose last read failed in that way. */
	uint64_t in_kernel_until_ns; /* Until then it counts as having much system time. */
	struct threads threads;
	struct attachment attachment; /* Used when it is counted as a whole. */
	/* The rest is read on demand, and kept for a while. */
	char *memberships;
	uint64_t memberships_read_ns, memberships_stale_ns;
	struct reaped_split reaped_split;
	struct value huge_page_share;
	struct lookup huge_pages_lookup, command_lookup;
	struct software_lookup software;
};

void process_free(struct process *process);

/* Drops the threads that have exited, and sets every delta to 0. */
void process_begin_interval(struct process *process);

/* Reads the threads, if that is due. Call it just before the process's counters are read. */
void process_read_threads(struct process *process, const struct refresh *refresh);

/* Reads the demanded rows of proc_figures for the whole process: all if it was described in this
 * refresh, and otherwise only the missing gauges. */
void process_read_figures(struct process *process, const struct refresh *refresh);

/* Both return the CPU time in this interval, or 0 if that is not known. */
uint64_t process_ran_ns(const struct process *process);
uint64_t thread_ran_ns(const struct thread *thread);

/* Returns whether all of the CPU time that the thread ever had is in the last interval. */
static inline bool thread_is_newborn(const struct thread *thread)
{
	return thread_ran_ns(thread) > 0 && thread->cpu_ns.delta == thread->cpu_ns.total;
}

/* Describes `thread`, or the process if that is NULL, as a task without amounts or readings. */
struct task_sample process_identity(const struct process *process, const struct thread *thread);

/* Return the text of the process's /proc/PID/cgroup, and its cgroup path. Both are cached. */
const char *process_memberships(struct process *process, uint64_t now_ns);
const char *process_cgroup(struct process *process, uint64_t now_ns);

/* Closes the counters of the process and of its threads. */
void process_detach(struct process *process);

/* Both return what the total in row `row` of proc_figures gained in this interval. */
struct value process_total(const struct process *process, size_t row);
struct value thread_total(const struct thread *thread, size_t row);

/* A random subset of threads is drawn anew this often, since opening its events is slow. */
#define SUBSET_NS (60 * NS_PER_S)

#define HOTTEST_THREADS 8

/* Finds up to `max` living threads that ran most in this interval, busiest first, and returns their
 * number. With `even_idle`, idle threads fill the places that are left. `process` may be NULL. */
size_t process_hottest_threads(const struct process *process, const struct thread **hottest,
			       size_t max, bool even_idle);

/* Returns that of `thread`, or of the whole process if that is NULL. */
static inline struct attachment *attachment_of(struct process *process, struct thread *thread)
{
	return thread ? &thread->attachment : &process->attachment;
}

#endif
