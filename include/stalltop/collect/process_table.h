/* What is known about the processes worth knowing: those that ran, and those that are asked for. */
#ifndef STALLTOP_COLLECT_PROCESS_TABLE_H
#define STALLTOP_COLLECT_PROCESS_TABLE_H

#include "stalltop/collect/bpf_counts.h"
#include "stalltop/collect/lookup.h"
#include "stalltop/collect/pid_scan.h"
#include "stalltop/collect/threads.h"
#include "stalltop/model/demand.h"
#include "stalltop/proc/scanner.h"

struct process {
	struct task_sample
		identity;  /* No user, readings, or figure but the last CPU. It owns the strings. */
	uint64_t ran_ns;   /* In this interval; DELTA_UNKNOWN if that is not known. */
	pid_t live_tid;	   /* See task_live_thread(). */
	uint64_t since_ns; /* When its own interval began. Its identity has the length. */
	uint64_t last_ran_ns;
	uint64_t described_ns;
	uint64_t ancestor_ns; /* When it was last the ancestor of one that ran. */
	bool touched;	      /* Its deltas have to be reset before the next interval. */
	bool reported;	      /* It has been in a snapshot, so its exit is news. */
	struct delta_counter sys_ticks, faults;
	struct threads threads;
	struct attachment attachment; /* When it is counted whole. */
	/* Read when someone asks, and kept for a while. */
	char *memberships;
	uint64_t memberships_read_ns, memberships_stale_ns;
	struct value huge_page_share;
	struct lookup huge_pages_lookup, command_lookup;
};

struct process_table {
	struct scanner *scanner;
	struct pid_scan scan;
	pid_t launched;
	uint64_t now_ns;	 /* When this scan began. */
	uint64_t interval_ns;	 /* Since the last one did. */
	uint64_t previous_ticks; /* When the last one did, since boot. 0 during the first. */
	pid_t idle_cursor;
	/* In no order. Those that have exited are dropped by the next scan. */
	struct process **processes;
	size_t count;
};

int process_table_init(struct process_table *table, pid_t launched, struct error *err);

/* With a `BPF counts`, only the processes in it are taken to have run. */
void process_table_scan(struct process_table *table, const struct demand *demand,
			const struct bpf_counts *bpf_counts, uint64_t now_ns);

/* Each process takes these two after the scan, just before its counters are read, so that all its
 * amounts cover the same time. The first reads its totals again if the scan has been held up. */
void process_table_catch_up(const struct process_table *table, struct process *process);
void process_table_read_threads(const struct process_table *table, struct process *process,
				const struct demand *demand, const struct group_spec *spec);

void process_table_free(struct process_table *table);

/* NULL if it has gone, or was never described. */
struct process *process_table_find(const struct process_table *table, pid_t pid);

/* Whether the user named it, so that it is listed and counted even when idle. */
bool process_table_insists_on(const struct process_table *table, const struct demand *demand,
			      pid_t pid);

/* 0 if unknown. */
uint64_t process_ran_ns(const struct process *process);

/* One of its threads as a task of its own, without figures or readings. */
struct task_sample process_thread_identity(const struct process *process,
					   const struct thread *thread);

/* The text of its /proc/PID/cgroup. */
const char *process_memberships(struct process *process, uint64_t now_ns);
const char *process_cgroup(struct process *process, uint64_t now_ns);

void process_detach(struct process *process);

#endif
