/* Chooses the engine that suits the machine's load. The task engine slows only the tasks that it
 * counts, but it scans every process and misses short-lived ones. BPF sees them all without a scan,
 * but slows every context switch on the machine. doc/performance.md has the costs. */
#ifndef STALLTOP_COLLECT_ENGINE_SELECTOR_H
#define STALLTOP_COLLECT_ENGINE_SELECTOR_H

#include "stalltop/model/snapshot.h"

/* What the machine did in the last interval. */
struct machine_load {
	double seconds;
	double busy_seconds;
	double unseen_seconds; /* The CPU time of tasks too short-lived for the task engine. */
	double switches, forks;
	unsigned processes;
	bool hardware; /* Whether the counters are hardware ones. */
};

/* Starts zeroed, with the task engine. */
struct engine_selector {
	bool bpf;
	double worse_seconds; /* For how long BPF has looked worse than the task engine. */
};

/* Returns whether to use BPF. It switches to BPF at once, but back only after a delay. */
bool engine_selector_advance(struct engine_selector *selector, const struct machine_load *load);

#endif
