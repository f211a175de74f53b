/* The threads of one process. Reading all of them is expensive, so only those that ran lately are
 * read, for as long as they account for the CPU time of the process. */
#ifndef STALLTOP_COLLECT_THREADS_H
#define STALLTOP_COLLECT_THREADS_H

#include "delta_counter.h"
#include "proc_figures.h"
#include "stalltop/base/clock.h"
#include "stalltop/perf/task_counters.h"

/* The counters of a thread or a process, or why it has none. */
struct attachment {
	struct task_counters *counters;
	enum quality refusal; /* QUALITY_MEASURED if none. */
	uint64_t retry_ns;    /* After a refusal, nothing is tried before this time. */
	/* Counters would slow the task too much. It gets hardware ones only for the drill-down's
	 * part of the interval, and no software ones, since /proc has the same figures. */
	bool high_switch_rate;
	uint64_t reviewed_ns, opened_ns;
};

struct thread {
	pid_t tid;
	bool read;     /* In this interval. */
	bool gone;     /* It has exited, and stays listed until the next interval. */
	bool reported; /* It has been in a snapshot, so its exit has to be in one too. */
	uint64_t last_ran_ns;
	uint64_t read_ns, interval_ns; /* When it was last read, and how long the deltas took. */
	struct delta_counter cpu_ns, runq_ns, switches;
	struct delta_counter totals[PROC_FIGURE_COUNT]; /* Ordered like proc_figures. */
	figure_mask denied;				/* The totals whose last read was denied. */
	struct attachment attachment;
	/* The rest is known only after an update with `details`. */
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
	bool has_history; /* If so, a thread not seen before is new, and its totals are deltas. */
	bool all_read;	  /* In this interval. */
	int64_t unexplained_ns; /* CPU time of no known thread, since all were read. */
};

struct threads_request {
	pid_t pid;
	unsigned expected; /* How many threads the process has. */
	uint64_t ran_ns;   /* Its CPU time in the interval. */
	uint64_t since_ns; /* When that interval began. */
	uint64_t now_ns;
	bool details;	     /* Read the name and state of every thread. */
	figure_mask figures; /* Those of proc_figures that are needed. */
};

/* Drops the threads that have gone, and sets every delta to 0. */
void threads_begin_interval(struct threads *threads);
void threads_update(struct threads *threads, const struct threads_request *request);
void threads_free(struct threads *threads);

/* Returns the thread's CPU time in this interval, or 0 if that is not known. */
uint64_t thread_ran_ns(const struct thread *thread);

/* Returns what the total in row `row` of proc_figures gained in this interval. */
struct value thread_total(const struct thread *thread, size_t row);

#define HOTTEST_THREADS 8

/* Finds up to `max` living threads that ran most in this interval, busiest first, and returns their
 * number. With `even_idle`, threads that did not run fill the places that are left. */
size_t threads_hottest(const struct threads *threads, const struct thread **hottest, size_t max,
		       bool even_idle);

#endif
