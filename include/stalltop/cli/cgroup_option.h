/* The path that --cgroup takes. */
#ifndef STALLTOP_CLI_CGROUP_OPTION_H
#define STALLTOP_CLI_CGROUP_OPTION_H

#include "stalltop/model/demand.h"

/* Takes "/a/b", "a/b/" or the directory under /sys/fs/cgroup, and sets the filter to "/a/b". */
int cgroup_option_parse(struct task_filter *filter, const char *typed, struct error *err);

/* Fails if the filter names a cgroup that is in none of the hierarchies that tasks are placed by.
 */
int cgroup_option_check(const struct task_filter *filter, struct error *err);

#endif
