/* The processes that matter: those that have run, and those that the demand asks for. The PID scan
 * finds out which they are, and only their files are read. */
#ifndef STALLTOP_COLLECT_PROCESS_TABLE_H
#define STALLTOP_COLLECT_PROCESS_TABLE_H

#include "bpf_engine.h"
#include "pid_scan.h"
#include "process.h"
#include "stalltop/proc/scanner.h"

/* Starts zeroed, apart from `scanner`, which it owns, and `launched`. */
struct process_table {
	/* In no order. Those that have exited are dropped by the next scan. */
	struct process **processes;
	size_t count;
	struct pid_scan scan;
	struct scanner *scanner;
	pid_t launched;
	uint64_t previous_ticks; /* When the last scan began, since boot. 0 during the first. */
	pid_t idle_cursor;	 /* The idle process that was last read again. */
};

void process_table_free(struct process_table *table);

/* Ends the interval. If `bpf_counts` is not NULL, only the processes in it can have run. */
void process_table_scan(const struct refresh *refresh, const struct bpf_counts *bpf_counts);

/* The last step of a scan: sets each process's `children_ns`. */
void process_table_find_short_lived(struct process_table *table);

/* Returns NULL if the process has exited, or if its files have never been read. */
struct process *process_table_find(const struct process_table *table, pid_t pid);

/* Reads a process's totals again if they are more than `tolerance_ns` old. Call it just before its
 * counters are read, so that all its amounts cover the same time. */
void process_table_catch_up(struct process_table *table, struct process *process,
			    uint64_t tolerance_ns);

#endif
