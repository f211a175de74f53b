/* The BPF engine: a program that charges the CPUs' counts to tasks, and what it charged. Nothing is
 * pinned, so the kernel unloads the program when this process ends. */
#ifndef STALLTOP_COLLECT_BPF_ENGINE_H
#define STALLTOP_COLLECT_BPF_ENGINE_H

#include "bpf/charge.h"
#include "stalltop/perf/cpu_counters.h"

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

/* What each task did in one interval. Starts zeroed. */
struct bpf_counts {
	struct bpf_task *tasks; /* By ID. */
	size_t count;
	pid_t *pids; /* The processes of those tasks, sorted and each once. */
	size_t pid_count;
	uint64_t interval_ns;
	unsigned dropped; /* How many charges found the map full. */
	bool incomplete;  /* Tasks may have run that are not listed. */
};

/* Fills `tasks` from `entries`, which it sorts. Tasks of other PID namespaces are left out. */
void bpf_counts_fill(struct bpf_counts *counts, struct charge_entry *entries, size_t entry_count);

/* Several tasks can have had one ID in an interval. With `exited`, this finds only one that has
 * exited; without, it prefers the one that still lives. Returns NULL if there is none. */
struct bpf_task *bpf_counts_find(const struct bpf_counts *counts, pid_t pid, pid_t tid,
				 bool exited);

void bpf_counts_clear(struct bpf_counts *counts); /* Frees what it holds. */

struct bpf_engine;

/* Charges nothing until bpf_engine_resume(). `counters` must outlive the result. On failure,
 * returns NULL and fills `err`. */
struct bpf_engine *bpf_engine_open(struct cpu_counters *counters, pid_t launched,
				   struct error *err);
void bpf_engine_close(struct bpf_engine *bpf); /* Accepts NULL. */

/* Gives the program the always-on groups that were opened since the last call. The first call, and
 * any with `restart`, also drops what was charged so far, as a change of plan requires. */
void bpf_engine_resume(struct bpf_engine *bpf, bool threads, bool restart);

/* Until the interval ends, the program also reads the multiplexed groups of `sets`. */
void bpf_engine_read_sets(struct bpf_engine *bpf, set_mask sets);

/* Fills `counts`. `threads` says whether threads are kept apart in the next interval. */
void bpf_engine_end_interval(struct bpf_engine *bpf, bool threads, struct bpf_counts *counts);

#endif
