/* Sums of the tasks that began and ended between two scans. The task engine does not see them, so
 * their rows come from samples. */
#ifndef STALLTOP_COLLECT_ESTIMATES_SHORT_LIVED_H
#define STALLTOP_COLLECT_ESTIMATES_SHORT_LIVED_H

#include "../process_table.h"

/* What the records show of one process. */
struct short_lived_share {
	double cpu_ns;
	unsigned samples, exited_threads;
};

/* Starts zeroed. */
struct short_lived {
	struct short_lived_sum *sums;
	size_t count;
	struct arena arena;
};

/* Adds a process that has exited. `ancestor` is the nearest that the last scan had. */
void short_lived_add(struct short_lived *short_lived, const struct task_sample *task,
		     pid_t ancestor, struct short_lived_share share);

/* Adds the threads of a lasting process that have exited in the interval. */
void short_lived_add_threads(struct short_lived *short_lived, const struct process *process,
			     struct short_lived_share share);

/* Adds a row for each sum that has enough samples. Unless `kernel_sampled`, the samples lack the
 * time in the kernel, and that comes from what the ancestors have reaped. */
void short_lived_publish(const struct short_lived *short_lived, const struct refresh *refresh,
			 bool kernel_sampled);

void short_lived_clear(struct short_lived *short_lived);

#endif
