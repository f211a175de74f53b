/* What each task did in one interval, as the BPF program charged it. */
#ifndef STALLTOP_COLLECT_BPF_COUNTS_H
#define STALLTOP_COLLECT_BPF_COUNTS_H

#include "stalltop/collect/bpf/charge.h"
#include "stalltop/perf/task_counters.h"

/* One process or thread, with its charges on every core type added up. */
struct account {
	struct charge totals; /* Without counts: those are in the tally. */
	struct tally tally;
	bool claimed; /* By a row of its own. */
};

/* Starts zeroed. */
struct ledger {
	struct ledger_entry *entries; /* As they came, until ledger_settle(). */
	size_t entry_count;
	struct account *accounts; /* By ID. */
	size_t count;
	uint64_t interval_ns;
	unsigned dropped; /* Charges that found no room. */
	bool incomplete;  /* Tasks may have run that are not in it. */
};

void ledger_add(struct ledger *ledger, const struct charge_key *key, const struct charge *charge);

/* Turns the entries into accounts, leaving out tasks of other PID namespaces. */
void ledger_settle(struct ledger *ledger);

/* An ID can have been used more than once in an interval; this prefers the task that still lives.
 */
struct account *ledger_find(const struct ledger *ledger, pid_t pid, pid_t tid);
struct account *ledger_find_exited(const struct ledger *ledger, pid_t pid, pid_t tid);

void ledger_clear(struct ledger *ledger); /* Frees what it holds. */

#endif
