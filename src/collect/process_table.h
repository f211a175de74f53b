/* The processes that matter: those that have run, and those that the demand asks for. The PID scan
 * finds out which they are, and only their files are read. */
#ifndef STALLTOP_COLLECT_PROCESS_TABLE_H
#define STALLTOP_COLLECT_PROCESS_TABLE_H

#include <errno.h>

#include "bpf_counts.h"
#include "lookups.h"
#include "pid_scan.h"
#include "stalltop/model/demand.h"
#include "stalltop/proc/scanner.h"
#include "threads.h"

struct process {
	/* It has the gauges, but no user, amounts or readings. It owns its strings. */
	struct task_sample identity;
	pid_t live_tid;	   /* See task_live_thread(). */
	uint64_t ran_ns;   /* In this interval. DELTA_UNKNOWN if that is not known. */
	uint64_t since_ns; /* When its own interval began. Its identity has the length. */
	uint64_t last_ran_ns, described_ns;
	bool named;    /* The user gave its PID, so it is listed and counted even when idle. */
	bool ancestor; /* Of a process that ran. It is set only on demand. */
	bool touched;  /* Its deltas have to be reset before the next interval. */
	bool reported; /* It has been in a snapshot, so its exit has to be in one too. */
	struct delta_counter sys_ticks, faults;
	struct threads threads;
	struct attachment attachment; /* Used when it is counted as a whole. */
	/* The rest is read on demand, and kept for a while. */
	char *memberships;
	uint64_t memberships_read_ns, memberships_stale_ns;
	struct value huge_page_share;
	struct lookup huge_pages_lookup, command_lookup;
};

struct process_table {
	/* In no order. Those that have exited are dropped by the next scan. */
	struct process **processes;
	size_t count;
	struct pid_scan scan;
	/* The rest is private. */
	struct scanner *scanner;
	pid_t launched;
	uint64_t previous_ticks; /* When the last scan began, since boot. 0 during the first. */
	pid_t idle_cursor;	 /* The idle process that was last read again. */
};

/* The inputs that the steps of one refresh share. */
struct refresh {
	struct process_table *table;
	const struct demand *demand;
	const struct plan *plan;
	uint64_t now_ns, interval_ns; /* The end and the length of the last interval. */
};

int process_table_init(struct process_table *table, pid_t launched, struct error *err);
void process_table_free(struct process_table *table);

/* Ends the interval. If `bpf_counts` is not NULL, only the processes in it can have run. */
void process_table_scan(const struct refresh *refresh, const struct bpf_counts *bpf_counts);

/* Returns NULL if the process has exited, or if its files have never been read. */
struct process *process_table_find(const struct process_table *table, pid_t pid);

/* Call these two just before the process's counters are read, so that all its amounts cover the
 * same time. The first reads its totals again if they are more than `tolerance_ns` old. */
void process_table_catch_up(struct process_table *table, struct process *process,
			    uint64_t tolerance_ns);
void process_read_threads(struct process *process, const struct refresh *refresh,
			  const struct group_spec *spec);

/* Returns the process's CPU time in this interval, or 0 if that is not known. */
uint64_t process_ran_ns(const struct process *process);

/* Describes `thread`, or the process if that is NULL, as a task without amounts or readings. */
struct task_sample process_identity(const struct process *process, const struct thread *thread);

/* Return the text of the process's /proc/PID/cgroup, and its cgroup path. Both are cached. */
const char *process_memberships(struct process *process, uint64_t now_ns);
const char *process_cgroup(struct process *process, uint64_t now_ns);

/* Closes the counters of the process and of its threads. */
void process_detach(struct process *process);

/* Returns the absent value that stands for a file whose read failed with `result`. */
static inline struct value value_unreadable(int result)
{
	return value_absent(result == -EACCES ? QUALITY_DENIED : QUALITY_UNSUPPORTED);
}

#endif
