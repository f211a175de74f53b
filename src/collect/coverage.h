/* What one task's counters saw in an interval, under either engine. */
#ifndef STALLTOP_COLLECT_COVERAGE_H
#define STALLTOP_COLLECT_COVERAGE_H

#include "stalltop/collect/process_table.h"

/* Below this, the tick by which a CPU clock lags is too large a part to judge coverage by. */
#define JUDGEABLE_NS UINT64_C(20000000)

/* Free `readings.list`. */
struct coverage {
	struct readings readings;
	bool complete;	       /* Every thread, all of the time. */
	bool high_switch_rate; /* It is left uncounted on purpose. */
	uint64_t covered_ns;
	uint64_t software_ns; /* The same for the plan's software groups. */
	enum quality refusal;
	/* Where the counters have them too. They cover threads that have exited, which /proc
	 * forgets. */
	struct value faults, switches, migrations;
};

/* Both read the meters, and close those that have stopped working, so that they are attached anew.
 */
struct coverage cover_process(struct process *process, const struct group_spec *spec,
			      uint64_t now_ns);
struct coverage cover_thread(const struct process *process, struct thread *thread,
			     const struct group_spec *spec, uint64_t now_ns);

/* Claims the task's account, which may be NULL. */
struct coverage cover_from_bpf_task(struct bpf_task *bpf_task, uint64_t ran_ns);

/* Takes over what a spec of software groups alone saw. */
void coverage_add_software(struct coverage *coverage, struct coverage software);

/* Gives the readings of software groups the times by which they are to be scaled. */
void coverage_time_software(struct coverage *coverage, const struct plan *plan, uint64_t ran_ns);

/* A thread's CPU time in the interval, or DELTA_UNKNOWN. */
uint64_t thread_span_ns(const struct process *process, const struct thread *thread);

#endif
