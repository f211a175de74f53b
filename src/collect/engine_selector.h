/* Which engine suits what the machine is doing. The task engine taxes only the tasks that it
 * counts, but looks at every process and misses the short-lived. BPF sees everything for next to
 * nothing, but taxes every context switch on the machine. doc/performance.md has the costs. */
#ifndef STALLTOP_COLLECT_ENGINE_SELECTOR_H
#define STALLTOP_COLLECT_ENGINE_SELECTOR_H

#include "stalltop/model/snapshot.h"

/* Of the last interval. */
struct workload {
	double seconds;
	double busy_seconds;
	double unseen_seconds; /* Of tasks too short-lived for the task engine. */
	double switches, forks;
	unsigned processes;
	bool hardware;
};

/* Starts zeroed, with the task engine. */
struct engine_selector {
	bool bpf;
	double doubted_seconds; /* For how long the task engine has looked better than BPF. */
};

/* Returns whether to use BPF now. It is taken up at once, and given up only after a while. */
bool engine_selector_advance(struct engine_selector *selector, const struct workload *workload);

#endif
