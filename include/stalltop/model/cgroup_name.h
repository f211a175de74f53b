/* What the path of a cgroup tells about the container, pod or unit that it holds. */
#ifndef STALLTOP_MODEL_CGROUP_NAME_H
#define STALLTOP_MODEL_CGROUP_NAME_H

#include "stalltop/base/memory.h"

#define CONTAINER_ID_SHOWN 12 /* As by docker ps. */

/* Returns a container's runtime, such as "docker", and points `id` into the path. Returns NULL for
 * any other cgroup. */
const char *cgroup_container_of(const char *path, const char **id);

/* Returns "docker 1a2b3c4d5e6f" for a container, "pod 1a2b3c4d" for a pod, "/" for the root, and
 * otherwise the last component of the path. */
const char *cgroup_short_name(struct arena *arena, const char *path);

#endif
