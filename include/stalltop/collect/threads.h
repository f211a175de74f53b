/* The threads of one process. Reading them all is dear, so only those that ran lately are read, for
 * as long as they explain the CPU time of the whole. */
#ifndef STALLTOP_COLLECT_THREADS_H
#define STALLTOP_COLLECT_THREADS_H

#include "stalltop/collect/delta_counter.h"
#include "stalltop/perf/task_counters.h"

/* The counters of a thread or a process, or why it has none. */
struct attachment {
	struct task_counters *counters;
	enum quality refusal; /* QUALITY_MEASURED if none. */
	uint64_t retry_ns;
	/* It switches so often that counters would slow it. It has hardware ones for the last part
	 * of the interval, and no software ones, since /proc has the same figures. */
	bool high_switch_rate;
	uint64_t reviewed_ns, opened_ns;
};

struct thread {
	pid_t tid;
	bool read; /* In this interval. */
	bool gone; /* It stays listed until the next one. */
	bool reported;
	uint64_t last_ran_ns;
	uint64_t read_ns, interval_ns; /* When it was last read, and how long the deltas took. */
	struct delta_counter cpu_ns, runq_ns, switches, migrations;
	struct attachment attachment;
	/* Only with `details`. */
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
	int64_t unexplained_ns; /* Since all were last read. */
};

struct threads_request {
	pid_t pid;
	unsigned expected; /* How many threads the process has. */
	uint64_t ran_ns;   /* Its CPU time in the interval. */
	uint64_t since_ns; /* When that interval began. */
	uint64_t now_ns;
	bool details; /* Of every thread. */
	bool migrations;
};

/* Drops the threads that have gone, and sets every delta to 0. */
void threads_begin_interval(struct threads *threads);
void threads_update(struct threads *threads, const struct threads_request *request);
void threads_free(struct threads *threads);

/* 0 if unknown. */
uint64_t thread_ran_ns(const struct thread *thread);

#define HOTTEST_THREADS 8

/* Those that ran most in this interval, in order. Returns how many there are. */
size_t threads_hottest(const struct threads *threads,
		       const struct thread *hottest[static HOTTEST_THREADS]);

/* Whether the kernel keeps run-queue time and switches for each thread. */
bool threads_have_schedstat(void);

#endif
