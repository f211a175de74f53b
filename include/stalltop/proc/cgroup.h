/* Where a process stands among the control groups, under cgroup v2, v1 or a mixture. */
#ifndef STALLTOP_PROC_CGROUP_H
#define STALLTOP_PROC_CGROUP_H

#include <stdbool.h>

/* From the text of /proc/PID/cgroup, the path that tells most about a process: its place in the
 * unified hierarchy, or where that is only the root, in the first of v1's name=systemd, cpu and
 * cpuacct that has more to say. The caller frees it. */
char *cgroup_path_of(const char *memberships);

struct cgroup_directory {
	char *path;	  /* NULL if the controller is not mounted here. The caller frees it. */
	int mount_length; /* Of the part of `path` that is the top of the visible hierarchy. */
	bool unified;
};

/* Where a controller's files for the process are. `mountinfo` is the text of /proc/self/mountinfo.
 */
struct cgroup_directory cgroup_directory_of(const char *memberships, const char *controller,
					    const char *mountinfo);

/* Moves up one level. Returns false, and changes nothing, at the top. */
bool cgroup_directory_ascend(struct cgroup_directory *directory);

/* As strcmp(), but with the slash before all else, so that "/a/b" is not parted from "/a" by
 * "/a.slice". */
int cgroup_compare_paths(const char *one, const char *other);

#endif
