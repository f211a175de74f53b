/* The table of figures: the numbers that a snapshot has for a task, a CPU or a cgroup, apart from
 * counter readings. Formulas, sums and recordings all work from it, and its order means nothing.
 * A new figure needs a name in the enum, a row in the table, and code in collect/ that sets it.
 * For a number in a file of /proc/PID, that code is one row in collect/proc_figures.h. */
#ifndef STALLTOP_MODEL_FIGURE_H
#define STALLTOP_MODEL_FIGURE_H

#include <stdint.h>

/* Shares are from 0 to 1. */
enum figure {
	FIGURE_CPU_SECONDS,
	FIGURE_SYS_SECONDS,
	FIGURE_RUNQ_SECONDS,
	/* The CPU time of the children that it reaped and that no scan had seen. In a process of
	 * many threads, one thread has it all. */
	FIGURE_CHILDREN_SECONDS,
	/* The part of the CPU time that had counters attached, whether or not the kernel could
	 * schedule them. If it is absent, its quality says why the task has no counters. */
	FIGURE_COVERED_SECONDS,
	FIGURE_FAULTS,
	FIGURE_MAJOR_FAULTS,
	/* The calls of the read() and write() families, and the bytes that they moved. The kernel
	 * counts no others, not even send() and recv(). */
	FIGURE_RW_CALLS,
	FIGURE_RW_BYTES,
	FIGURE_SWITCHES,
	FIGURE_VOLUNTARY_SWITCHES,
	FIGURE_MIGRATIONS,
	FIGURE_EST_MEMORY_SECONDS,	/* CPU time that waited for memory, at least. */
	FIGURE_EST_MEMORY_HIGH_SECONDS, /* The upper bound of that time. */
	FIGURE_EST_KERNEL_SECONDS,	/* CPU time that samples cannot look into. */
	/* CPU time by `enum sample_cause`. */
	FIGURE_EST_FALSE_SHARING_SECONDS,
	FIGURE_EST_TRUE_SHARING_SECONDS,
	FIGURE_EST_POSSIBLE_SHARING_SECONDS,
	FIGURE_EST_SPIN_SECONDS,
	FIGURE_EST_FUTEX_SECONDS,
	FIGURE_EST_FAULT_SECONDS,
	FIGURE_EST_SYSCALL_SECONDS,
	FIGURE_EST_GC_SECONDS,
	/* How many independent samples those above rest on. They do not allow for chance, so
	 * that they can be added up. The columns do, with this. */
	FIGURE_EST_SAMPLES,
	FIGURE_EST_DATA_BYTES,
	FIGURE_EST_SPARSE_SECONDS,  /* CPU time on a few lines in each of many pages. */
	FIGURE_EST_SPARSE_PAGES,    /* The number of those, as small pages. */
	FIGURE_EST_SCATTERED_SHARE, /* Of the waiting. */
	FIGURE_GC_THREAD_SECONDS,   /* The CPU time of a garbage collector's own threads. */
	FIGURE_PEAK_CPUS,	    /* In the busiest 100 ms. */
	/* Of the quota that ran out most often, at or above its cgroup, or else of the tightest. */
	FIGURE_QUOTA_CPUS,
	FIGURE_QUOTA_PERIOD_US,
	FIGURE_QUOTA_USED_CPUS,	   /* By all the tasks under it. */
	FIGURE_QUOTA_BUSIEST_CPUS, /* By the busiest of them. */
	FIGURE_THROTTLED_SHARE,	   /* Of its periods. */
	FIGURE_THROTTLED_SECONDS,  /* The part of the run-queue time that it explains. */
	/* Only a task that waited has these: its affinity, and how busy those CPUs were. */
	FIGURE_ALLOWED_CPUS,
	FIGURE_ALLOWED_BUSY_SHARE,
	FIGURE_HUGE_PAGE_SHARE, /* Of the resident memory. */
	FIGURE_LAST_CPU,	/* For a process, that of its first thread. */
	FIGURE_STEAL_SHARE,	/* The machine's. */
	FIGURE_THERMAL_EVENTS,	/* The machine's. */
	FIGURE_RESIDENT_BYTES,	/* For a thread, that of its process. */
	FIGURE_ANONYMOUS_BYTES, /* The part of that which is neither a file nor shared memory. */
	FIGURE_CGROUP_MEMORY_BYTES, /* Charged to a cgroup, page cache included. */
	FIGURE_COUNT
};

/* How a figure is combined over tasks, as in a cgroup's row. */
enum figure_over_rows {
	OVER_ROWS_NONE,	    /* It is unsupported. */
	OVER_ROWS_SCALED,   /* The sum, extrapolated by CPU time if some tasks lack the figure. */
	OVER_ROWS_AT_LEAST, /* Like that, but the tasks that lack the figure add nothing. */
	OVER_ROWS_KNOWN,    /* The sum of the tasks that have it. */
	OVER_ROWS_PROCESS,  /* The sum of the live processes, idle ones included. */
};

/* How a figure is combined over intervals. */
enum figure_over_time {
	OVER_TIME_SUM,	/* It is an amount in the interval, so it has a rate and a total(). */
	OVER_TIME_LAST, /* It is a gauge. */
};

enum figure_flag {
	/* What can have the figure. A view leaves out the columns that its rows cannot have. */
	OF_TASK = 1 << 0,
	OF_CPU = 1 << 1,
	OF_CGROUP = 1 << 2, /* It is read from the cgroup's own files, and not added up. */
	/* The reports of stat and explain list its columns. cmd/stat/run.c has to set it. */
	OF_RUN = 1 << 3,
	/* A task that slept has 0. Without this flag it keeps what was last read. */
	ZERO_IF_IDLE = 1 << 4,
	FROM_SAMPLES = 1 << 5, /* It is estimated from timer samples. */
	/* It is unsupported where no limit is set, even though the machine supports limits. */
	ONLY_IF_LIMITED = 1 << 6,
	/* It helps to explain system time. So for a verdict it is read only where that is high. */
	IF_IN_KERNEL = 1 << 7,
};

struct figure_info {
	const char *name; /* In formulas and recordings. */
	enum figure_over_rows over_rows;
	enum figure_over_time over_time;
	unsigned flags;
};

/* The table lies beside the enum so that a new figure is an edit to one file. */
/* clang-format off */
static const struct figure_info figure_table[FIGURE_COUNT] = {
	[FIGURE_CPU_SECONDS] = { "cpu_seconds",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_CPU | OF_RUN | ZERO_IF_IDLE },
	[FIGURE_SYS_SECONDS] = { "sys_seconds",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_CPU | OF_RUN | ZERO_IF_IDLE },
	[FIGURE_RUNQ_SECONDS] = { "runq_seconds",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_RUN | ZERO_IF_IDLE },
	[FIGURE_CHILDREN_SECONDS] = { "children_seconds",
		OVER_ROWS_KNOWN, OVER_TIME_SUM, OF_TASK | ZERO_IF_IDLE },
	[FIGURE_COVERED_SECONDS] = { "covered_seconds",
		OVER_ROWS_KNOWN, OVER_TIME_SUM, OF_TASK | OF_CPU | OF_RUN | ZERO_IF_IDLE },
	[FIGURE_FAULTS] = { "faults",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_RUN | ZERO_IF_IDLE },
	[FIGURE_MAJOR_FAULTS] = { "major_faults",
		OVER_ROWS_SCALED, OVER_TIME_SUM,
		OF_TASK | OF_RUN | ZERO_IF_IDLE | IF_IN_KERNEL },
	[FIGURE_RW_CALLS] = { "rw_calls",
		OVER_ROWS_SCALED, OVER_TIME_SUM,
		OF_TASK | OF_RUN | ZERO_IF_IDLE | IF_IN_KERNEL },
	[FIGURE_RW_BYTES] = { "rw_bytes",
		OVER_ROWS_SCALED, OVER_TIME_SUM,
		OF_TASK | OF_RUN | ZERO_IF_IDLE | IF_IN_KERNEL },
	[FIGURE_SWITCHES] = { "switches",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_RUN | ZERO_IF_IDLE },
	[FIGURE_VOLUNTARY_SWITCHES] = { "voluntary_switches",
		OVER_ROWS_SCALED, OVER_TIME_SUM,
		OF_TASK | OF_RUN | ZERO_IF_IDLE | IF_IN_KERNEL },
	[FIGURE_MIGRATIONS] = { "migrations",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_RUN | ZERO_IF_IDLE },
	[FIGURE_EST_MEMORY_SECONDS] = { "est_memory_seconds",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_CPU | OF_RUN | FROM_SAMPLES },
	[FIGURE_EST_MEMORY_HIGH_SECONDS] = { "est_memory_high_seconds",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_CPU | OF_RUN | FROM_SAMPLES },
	[FIGURE_EST_KERNEL_SECONDS] = { "est_kernel_seconds",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_CPU | OF_RUN | FROM_SAMPLES },
	[FIGURE_EST_FALSE_SHARING_SECONDS] = { "est_false_sharing_seconds",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_CPU | OF_RUN | FROM_SAMPLES },
	[FIGURE_EST_TRUE_SHARING_SECONDS] = { "est_true_sharing_seconds",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_CPU | OF_RUN | FROM_SAMPLES },
	[FIGURE_EST_POSSIBLE_SHARING_SECONDS] = { "est_possible_sharing_seconds",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_CPU | OF_RUN | FROM_SAMPLES },
	[FIGURE_EST_SPIN_SECONDS] = { "est_spin_seconds",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_CPU | OF_RUN | FROM_SAMPLES },
	[FIGURE_EST_FUTEX_SECONDS] = { "est_futex_seconds",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_CPU | OF_RUN | FROM_SAMPLES },
	[FIGURE_EST_FAULT_SECONDS] = { "est_fault_seconds",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_CPU | OF_RUN | FROM_SAMPLES },
	[FIGURE_EST_SYSCALL_SECONDS] = { "est_syscall_seconds",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_CPU | OF_RUN | FROM_SAMPLES },
	[FIGURE_EST_GC_SECONDS] = { "est_gc_seconds",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_CPU | OF_RUN | FROM_SAMPLES },
	[FIGURE_EST_SAMPLES] = { "est_samples",
		OVER_ROWS_KNOWN, OVER_TIME_LAST, OF_TASK | OF_CPU | OF_RUN | FROM_SAMPLES },
	[FIGURE_EST_DATA_BYTES] = { "est_data_size",
		OVER_ROWS_NONE, OVER_TIME_LAST, OF_TASK | OF_RUN | FROM_SAMPLES },
	[FIGURE_EST_SPARSE_SECONDS] = { "est_sparse_seconds",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_RUN | FROM_SAMPLES },
	[FIGURE_EST_SPARSE_PAGES] = { "est_sparse_pages",
		OVER_ROWS_NONE, OVER_TIME_LAST, OF_TASK | OF_RUN | FROM_SAMPLES },
	[FIGURE_EST_SCATTERED_SHARE] = { "est_scattered_share",
		OVER_ROWS_NONE, OVER_TIME_LAST, OF_TASK | OF_RUN | FROM_SAMPLES },
	[FIGURE_GC_THREAD_SECONDS] = { "gc_thread_seconds",
		OVER_ROWS_AT_LEAST, OVER_TIME_SUM, OF_TASK | OF_RUN },
	[FIGURE_PEAK_CPUS] = { "peak_cpus",
		OVER_ROWS_NONE, OVER_TIME_LAST, OF_TASK },
	[FIGURE_QUOTA_CPUS] = { "quota_cpus",
		OVER_ROWS_NONE, OVER_TIME_LAST, OF_TASK | OF_CGROUP | OF_RUN | ONLY_IF_LIMITED },
	[FIGURE_QUOTA_PERIOD_US] = { "quota_period_us",
		OVER_ROWS_NONE, OVER_TIME_LAST, OF_TASK | OF_RUN | ONLY_IF_LIMITED },
	[FIGURE_QUOTA_USED_CPUS] = { "quota_used_cpus",
		OVER_ROWS_NONE, OVER_TIME_LAST, OF_TASK | ONLY_IF_LIMITED },
	[FIGURE_QUOTA_BUSIEST_CPUS] = { "quota_busiest_cpus",
		OVER_ROWS_NONE, OVER_TIME_LAST, OF_TASK | ONLY_IF_LIMITED },
	[FIGURE_THROTTLED_SHARE] = { "throttled_share",
		OVER_ROWS_NONE, OVER_TIME_LAST, OF_TASK | OF_CGROUP | OF_RUN | ONLY_IF_LIMITED },
	[FIGURE_THROTTLED_SECONDS] = { "throttled_seconds",
		OVER_ROWS_SCALED, OVER_TIME_SUM, OF_TASK | OF_RUN },
	[FIGURE_ALLOWED_CPUS] = { "allowed_cpus",
		OVER_ROWS_NONE, OVER_TIME_LAST, OF_TASK | OF_RUN | ONLY_IF_LIMITED },
	[FIGURE_ALLOWED_BUSY_SHARE] = { "allowed_busy_share",
		OVER_ROWS_NONE, OVER_TIME_LAST, OF_TASK | OF_RUN | ONLY_IF_LIMITED },
	[FIGURE_HUGE_PAGE_SHARE] = { "huge_page_share",
		OVER_ROWS_NONE, OVER_TIME_LAST, OF_TASK },
	[FIGURE_LAST_CPU] = { "last_cpu",
		OVER_ROWS_NONE, OVER_TIME_LAST, OF_TASK | OF_CPU },
	[FIGURE_STEAL_SHARE] = { "steal_share",
		OVER_ROWS_NONE, OVER_TIME_LAST, OF_TASK | OF_RUN },
	[FIGURE_THERMAL_EVENTS] = { "thermal_events",
		OVER_ROWS_NONE, OVER_TIME_LAST, OF_TASK | OF_RUN },
	[FIGURE_RESIDENT_BYTES] = { "resident_bytes",
		OVER_ROWS_PROCESS, OVER_TIME_LAST, OF_TASK },
	[FIGURE_ANONYMOUS_BYTES] = { "anonymous_bytes",
		OVER_ROWS_PROCESS, OVER_TIME_LAST, OF_TASK },
	[FIGURE_CGROUP_MEMORY_BYTES] = { "cgroup_memory_bytes",
		OVER_ROWS_NONE, OVER_TIME_LAST, OF_CGROUP },
};
/* clang-format on */

static inline const struct figure_info *figure_info(enum figure figure)
{
	return &figure_table[figure];
}

/* A set of figures. */
typedef uint64_t figure_mask;

_Static_assert(FIGURE_COUNT <= 64, "figure_mask needs a bit for each figure");

static inline figure_mask figure_bit(enum figure figure)
{
	return (figure_mask)1 << figure;
}

/* Returns the figures that have the flag. */
figure_mask figures_with(enum figure_flag flag);

/* Returns the figures that are summed over tasks in this way. */
figure_mask figures_summed(enum figure_over_rows over_rows);

#endif
