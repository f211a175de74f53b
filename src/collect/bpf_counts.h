/* What each task did in one interval, as the BPF program charged it. */
#ifndef STALLTOP_COLLECT_BPF_COUNTS_H
#define STALLTOP_COLLECT_BPF_COUNTS_H

#include "bpf/charge.h"
#include "stalltop/perf/readings.h"

/* One entry of the program's map. */
struct charge_entry {
	struct charge_key key;
	struct charge charge;
};

/* One process or thread, with its charges on every core type added up. */
struct bpf_task {
	struct charge totals; /* Its counts are not kept here, but in `readings`. */
	struct readings readings;
	bool claimed; /* It has a row of its own in the snapshot. */
};

/* Starts zeroed. */
struct bpf_counts {
	struct bpf_task *tasks; /* By ID. */
	size_t count;
	uint64_t interval_ns;
	unsigned dropped; /* How many charges found the map full. */
	bool incomplete;  /* Tasks may have run that are not listed. */
};

/* Fills `tasks` from `entries`, which it sorts. Tasks of other PID namespaces are left out. */
void bpf_counts_fill(struct bpf_counts *counts, struct charge_entry *entries, size_t entry_count);

/* An ID can have been used by several tasks in one interval. The first of these prefers the task
 * that still lives, and the second finds only one that has exited. Both may return NULL. */
struct bpf_task *bpf_counts_find(const struct bpf_counts *counts, pid_t pid, pid_t tid);
struct bpf_task *bpf_counts_find_exited(const struct bpf_counts *counts, pid_t pid, pid_t tid);

void bpf_counts_clear(struct bpf_counts *counts); /* Frees what it holds. */

#endif
