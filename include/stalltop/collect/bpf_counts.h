/* What each task did in one interval, as the BPF program charged it. */
#ifndef STALLTOP_COLLECT_BPF_COUNTS_H
#define STALLTOP_COLLECT_BPF_COUNTS_H

#include "stalltop/collect/bpf/charge.h"
#include "stalltop/perf/task_counters.h"

/* One process or thread, with its charges on every core type added up. */
struct bpf_task {
	struct charge totals; /* Without counts: those are in the readings. */
	struct readings readings;
	bool claimed; /* By a row of its own. */
};

/* Starts zeroed. */
struct bpf_counts {
	struct bpf_counts_entry *entries; /* As they came, until bpf_counts_settle(). */
	size_t entry_count;
	struct bpf_task *tasks; /* By ID. */
	size_t count;
	uint64_t interval_ns;
	unsigned dropped; /* Charges that found no room. */
	bool incomplete;  /* Tasks may have run that are not in it. */
};

void bpf_counts_add(struct bpf_counts *bpf_counts, const struct charge_key *key,
		    const struct charge *charge);

/* Turns the entries into accounts, leaving out tasks of other PID namespaces. */
void bpf_counts_settle(struct bpf_counts *bpf_counts);

/* An ID can have been used more than once in an interval; this prefers the task that still lives.
 */
struct bpf_task *bpf_counts_find(const struct bpf_counts *bpf_counts, pid_t pid, pid_t tid);
struct bpf_task *bpf_counts_find_exited(const struct bpf_counts *bpf_counts, pid_t pid, pid_t tid);

void bpf_counts_clear(struct bpf_counts *bpf_counts); /* Frees what it holds. */

#endif
