/* Divides the time of kernel samples among faults, futex calls and other system calls, and finds
 * the call and the kind of fault that take most. */
#ifndef STALLTOP_ESTIMATE_KERNEL_TIME_H
#define STALLTOP_ESTIMATE_KERNEL_TIME_H

#include "stalltop/estimate/observer.h"

struct estimate;
struct task_sample;

/* A path is sure to be among these if it has one part in this many of the named time. */
#define KERNEL_TOP_PATHS 12

/* A sum of samples, in nanoseconds of CPU time. Starts zeroed. */
struct kernel_time {
	double known;		/* Of all samples that have a path, PATH_USER included. */
	double known_in_kernel; /* The same, without PATH_USER. */
	double mapping;
	struct path_time {
		struct kernel_path path;
		double ns;
	} top[KERNEL_TOP_PATHS];
};

static inline enum sample_cause kernel_path_cause(struct kernel_path path)
{
	if (path.kind == PATH_FAULT || path.kind == PATH_MAPPING)
		return CAUSE_FAULT;
	if (path.kind == PATH_FUTEX)
		return CAUSE_FUTEX;
	return path.kind == PATH_SYSCALL ? CAUSE_SYSCALL : CAUSE_NONE;
}

void kernel_time_add(struct kernel_time *time, const struct judged_sample *sample);

/* Corrects the task's figures of the three causes for the samples whose path is unknown, or makes
 * them absent if those are most. Sets the attributes that go with them. */
void kernel_time_set_figures(struct task_sample *task, const struct estimate *estimate);

#endif
