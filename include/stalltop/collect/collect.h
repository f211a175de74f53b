/* The live source: a thread that scans the processes and reads their counters. */
#ifndef STALLTOP_COLLECT_COLLECT_H
#define STALLTOP_COLLECT_COLLECT_H

#include "stalltop/model/source.h"

struct collect_options {
	const struct machine *machine; /* Both must outlive the source. */
	const struct cpu_events *cpu_events;
	enum counters counters;
	enum engine engine;
	bool estimates;	 /* Whether to make them where there is no PMU. */
	bool keeps_idle; /* A task that has counters never loses them for being idle. */
	pid_t launched;	 /* A child that waits to exec, or 0. It has its counters on return. */
	/* For a screen, which should not stay empty for a whole interval. 0 is the demand's. */
	uint64_t first_interval_ns;
};

/* Raises the limit on open files. Fails, with NULL, if /proc cannot be read, or if the options or
 * the demand insist on what is not to be had. */
struct source *collect_open(const struct collect_options *options, const struct demand *demand,
			    struct error *err);

/* Fills the filter's `processes` from /proc, so it is only for tasks of this machine. */
void task_filter_find_processes(struct task_filter *filter);

/* Loads the BPF program and unloads it again. Returns 0, or fills `err` with the reason why not. */
int collect_try_bpf(struct error *err);

#endif
