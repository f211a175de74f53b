/* The live source: a thread that scans the processes and reads their counters. */
#ifndef STALLTOP_COLLECT_COLLECT_H
#define STALLTOP_COLLECT_COLLECT_H

#include "stalltop/model/source.h"

struct collect_options {
	const struct machine *machine; /* Both must outlive the source. */
	const struct cpu_events *cpu_events;
	enum counters counters;
	enum engine engine;
	bool estimates;	 /* Whether to estimate figures by sampling where there is no PMU. */
	bool keeps_idle; /* A task that has counters never loses them for being idle. */
	pid_t launched;	 /* A child that waits to exec, or 0. collect_open() gives it counters. */
	/* A shorter first interval, so that a screen does not stay empty for long, or 0. */
	uint64_t first_interval_ns;
};

/* Starts the collector, and raises the limit on open files. Returns NULL if /proc cannot be read,
 * or if the options or the demand require counters or an engine that are not available. */
struct source *collect_open(const struct collect_options *options, const struct demand *demand,
			    struct error *err);

/* Looks up the process of each ID in the filter. It reads /proc, so it does not suit a replay. */
void collect_resolve_filter(struct task_filter *filter);

/* Loads the BPF program and unloads it again. Returns 0, or fills `err` with the reason why not. */
int collect_try_bpf(struct error *err);

#endif
