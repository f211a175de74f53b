/* What people call a cgroup. */
#ifndef STALLTOP_ANALYSIS_CGROUP_NAME_H
#define STALLTOP_ANALYSIS_CGROUP_NAME_H

/* The last component of `path` as clean text: a systemd unit without its escapes, a container as
 * "docker 1a2b3c4d5e6f", a pod as "pod 1a2b3c4d". The root is "/". The caller frees it. */
char *cgroup_short_name(const char *path);

#endif
