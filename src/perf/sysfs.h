/* What sysfs says about CPUs and their PMUs. */
#ifndef STALLTOP_PERF_SYSFS_H
#define STALLTOP_PERF_SYSFS_H

#include "stalltop/perf/pmu.h"
#include "stalltop/proc/sysfs.h"

/* 0 if the set is empty. */
int first_cpu(const cpu_set_t *cpus);

/* Whether the PMU itself says that it does not implement the event. */
bool sysfs_disowns_event(const struct core_type *type, const struct event *event);

#endif
