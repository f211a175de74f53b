/* Lists every process and finds out whether it ran. That takes one read of a CPU clock for each,
 * and no file. */
#ifndef STALLTOP_COLLECT_PID_SCAN_H
#define STALLTOP_COLLECT_PID_SCAN_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

struct pid_scan_entry {
	pid_t pid;
	clockid_t clock;
	uint64_t cpu_ns;      /* Since it started. */
	uint64_t ran_ns;      /* Since the last update. For a new process, since it started. */
	uint64_t read_ns;     /* When `cpu_ns` was read. */
	uint64_t interval_ns; /* The time that `ran_ns` is part of. */
	bool is_new;
	bool gone; /* It stays listed until the next update. */
	/* The owner of the scan sets this, and has to detach it from an entry that has gone. */
	struct process *process;
	/* The owner keeps these here too, because a zombie or a sleeper may have no `process`. */
	pid_t parent;
	uint64_t reaped_ticks;
	uint64_t lifetime_ns; /* What its parent is expected to gain by reaping it. */
};

/* Starts zeroed. */
struct pid_scan {
	struct pid_scan_entry *entries; /* By ID. */
	size_t count;
	pid_t last_pid, probed_up_to;
	bool last_pid_unreliable; /* Then only listing /proc finds new processes. */
	uint64_t listed_ns, updated_ns;
};

/* Reads the CPU clock of every process, and adds the new processes. */
void pid_scan_update(struct pid_scan *scan, uint64_t now_ns);

/* Updates the scan when only the processes in `pids`, which are sorted, can have run. */
void pid_scan_update_only(struct pid_scan *scan, uint64_t now_ns, const pid_t *pids, size_t count);

/* Extends the entry's interval to now. Does nothing if its process has gone. */
void pid_scan_read_again(struct pid_scan_entry *entry);

/* Lists the processes that have run for `ns` since the last update. The caller frees the list. */
pid_t *pid_scan_peek(const struct pid_scan *scan, uint64_t ns, size_t *count);

struct pid_scan_entry *pid_scan_find(const struct pid_scan *scan, pid_t pid);
unsigned pid_scan_count_living(const struct pid_scan *scan);
void pid_scan_free(struct pid_scan *scan);

#endif
