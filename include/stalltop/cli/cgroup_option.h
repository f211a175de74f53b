/* The path that --cgroup takes. */
#ifndef STALLTOP_CLI_CGROUP_OPTION_H
#define STALLTOP_CLI_CGROUP_OPTION_H

#include "stalltop/cli/option.h"
#include "stalltop/model/demand.h"

/* Takes "/a/b", "a/b/" or the directory under /sys/fs/cgroup, and sets the cgroup of a struct
 * task_filter to "/a/b". */
option_parser cgroup_option_parse;

/* Fails if the filter names a cgroup that is in none of the hierarchies that tasks are placed by.
 */
int cgroup_option_check(const struct task_filter *filter, struct error *err);

#endif
