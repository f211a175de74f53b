/* Every process, and whether it ran: one system call each, and no file. */
#ifndef STALLTOP_COLLECT_PID_SCAN_H
#define STALLTOP_COLLECT_PID_SCAN_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

struct roster_entry {
	pid_t pid;
	clockid_t clock;
	uint64_t cpu_ns;      /* Since it started. */
	uint64_t ran_ns;      /* Since the last update. For a newcomer, since it started. */
	uint64_t read_ns;     /* When `cpu_ns` held. */
	uint64_t interval_ns; /* The time that `ran_ns` is part of. */
	bool suspect;
	bool newcomer;
	bool gone;		 /* It stays listed until the next update. */
	struct process *process; /* For the roster's owner, who takes it back from an entry that has
				    gone. */
};

/* Starts zeroed. */
struct roster {
	struct roster_entry *entries; /* By ID. */
	size_t count;
	pid_t last_pid;
	pid_t probed_up_to;
	bool last_pid_lies;
	uint64_t listed_ns, updated_ns;
};

void roster_update(struct roster *roster, uint64_t now_ns);

/* The same, for a caller who knows that no others than `pids`, which are in order, can have run. */
void roster_update_only(struct roster *roster, uint64_t now_ns, const pid_t *pids, size_t count);

/* Extends the entry's interval to now. Does nothing if its process has gone. */
void roster_read_again(struct roster_entry *entry);

/* The processes that have run for `ns` since the last update, new ones too. The caller frees them.
 */
pid_t *roster_peek(const struct roster *roster, uint64_t ns, size_t *count);

struct roster_entry *roster_find(const struct roster *roster, pid_t pid);
void roster_free(struct roster *roster);

#endif
