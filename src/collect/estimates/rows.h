/* Gives the tasks and the CPUs of a snapshot their estimated figures, as sums of judged samples. */
#ifndef STALLTOP_COLLECT_ESTIMATES_ROWS_H
#define STALLTOP_COLLECT_ESTIMATES_ROWS_H

#include "evidence.h"

/* Sets the figures of these tasks, which ran and are of one program. `program` has recent samples.
 */
void rows_estimate_tasks(const struct program_evidence *program, struct task_sample *const *tasks,
			 size_t count, const struct snapshot *snapshot, uint64_t now_ns);

/* Sets the figures of each CPU for which the judged samples stand for most of its busy time. */
void rows_estimate_cpus(const struct evidence_table *evidence, struct snapshot *snapshot,
			uint64_t now_ns);

#endif
