/* What one task's counters saw in an interval, and how much of its CPU time that covers. */
#ifndef STALLTOP_COLLECT_COVERAGE_H
#define STALLTOP_COLLECT_COVERAGE_H

#include "process_table.h"

/* A CPU clock lags by up to a tick, so coverage cannot be judged by less CPU time than this. */
#define JUDGEABLE_NS UINT64_C(20000000)

/* The owner frees `readings.list`. */
struct coverage {
	struct readings readings;
	bool complete;	       /* Every thread was counted all of the time. */
	bool high_switch_rate; /* The task was left uncounted on purpose. */
	uint64_t covered_ns;
	uint64_t software_ns; /* The time that the plan's software groups covered. */
	enum quality refusal;
	/* Known only if the counters have them. Unlike /proc, they include exited threads. */
	struct value faults, switches, migrations;
};

/* Reads the counters of `thread`, or of the whole process if that is NULL. Closes those that have
 * stopped working, so that they are attached again. */
struct coverage coverage_read(struct process *process, struct thread *thread,
			      const struct group_spec *spec, uint64_t now_ns);

/* Takes over the readings of `bpf_task`, which may be NULL, and marks it as claimed. */
struct coverage coverage_from_bpf(struct bpf_task *bpf_task, uint64_t ran_ns);

/* Takes over the readings of `software`, which comes from a spec of software groups alone. */
void coverage_add_software(struct coverage *coverage, struct coverage software);

/* Gives the readings of software groups the times by which they are to be scaled. */
void coverage_time_software(struct coverage *coverage, const struct plan *plan, uint64_t ran_ns);

/* The CPU time in the interval of `thread`, or else of the process. It can be DELTA_UNKNOWN. */
uint64_t coverage_span_ns(const struct process *process, const struct thread *thread);

#endif
