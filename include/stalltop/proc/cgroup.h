/* Where a process is among the control groups, and what limits it there. All of this works under
 * cgroup v2, v1 and a mixture. "Memberships" are the text of /proc/PID/cgroup. */
#ifndef STALLTOP_PROC_CGROUP_H
#define STALLTOP_PROC_CGROUP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "stalltop/base/memory.h"

/* Returns a process's cgroup path, which the caller frees. That is its place in the unified
 * hierarchy, unless it is in the root there: then v1's name=systemd, cpu and cpuacct are tried. */
char *cgroup_path_of(const char *memberships);

/* Reads that path, and passes it through text_clean(). Returns NULL if the process has gone or is
 * hidden. */
const char *cgroup_path_in(struct arena *arena, pid_t pid, size_t max_bytes);

/* Returns whether any of those hierarchies has a cgroup with this path. */
bool cgroup_exists(const char *path);

/* If `path` starts with the usual mount point of a hierarchy, returns the rest, else `path`. */
const char *cgroup_skip_mount_point(const char *path);

/* The cgroup file systems that this process sees. Starts zeroed, and is read when first needed. */
struct cgroup_mounts {
	struct cgroup_mount *list;
	size_t count;
	struct arena arena;
	bool read;
};

void cgroup_mounts_free(struct cgroup_mounts *mounts);

struct cgroup_directory {
	char *path;	  /* NULL if the controller is not mounted here. The caller frees it. */
	int mount_length; /* Of the part of `path` that is the top of the visible hierarchy. */
	bool unified;
	const char *root; /* The cgroup at that top. It lasts as long as the mounts. */
};

/* Finds the directory that has a controller's files for a process. */
struct cgroup_directory cgroup_find_directory(struct cgroup_mounts *mounts, const char *memberships,
					      const char *controller);

/* Does the same for a cgroup's path. Under v1 it looks for that path in the controller's hierarchy,
 * which is where systemd and container runtimes put it. The directory need not exist. */
struct cgroup_directory cgroup_directory_at(struct cgroup_mounts *mounts, const char *path,
					    const char *controller);

/* Moves up one level. At the top, it returns false and changes nothing. */
bool cgroup_directory_ascend(struct cgroup_directory *directory);

/* Returns the path of the directory's cgroup, which the caller frees. */
char *cgroup_directory_name(const struct cgroup_directory *directory);

/* Whether the top of the visible hierarchy is its root. In most containers it is not. */
bool cgroup_top_is_root(const struct cgroup_directory *directory);

struct cpu_quota {
	double cpus; /* 0 if there is none. */
	double period_us;
};

/* Returns the cgroup's own quota. */
struct cpu_quota cgroup_read_cpu_quota(const struct cgroup_directory *directory);

/* What the cgroup's own quota has done. The time is summed over the CPUs. */
struct throttling_totals {
	uint64_t periods, throttled_periods, throttled_ns;
};

bool cgroup_read_throttling(const struct cgroup_directory *directory,
			    struct throttling_totals *totals);

/* Reads for how long the cgroup was stopped by its own quota or by any above it. It takes
 * Linux 6.6, and under v2 the cpu controller in that cgroup. */
bool cgroup_read_local_throttling(const struct cgroup_directory *directory, uint64_t *throttled_ns);

/* Returns the memory that is charged to the cgroup, page cache included, or -errno. */
long long cgroup_read_memory_bytes(const struct cgroup_directory *directory);

/* The cgroups of the unified hierarchy, apart from its root. Starts zeroed. */
struct cgroup_list {
	struct cgroup_entry *entries;
	size_t count;
	uint64_t read_ns;
};

/* Replaces the list. Paths go through text_clean() with `max_bytes`. */
void cgroup_list_read(struct cgroup_list *list, size_t max_bytes, uint64_t now_ns);
void cgroup_list_clear(struct cgroup_list *list);

/* Returns the path of the cgroup that BPF programs know by `id`, or NULL. */
const char *cgroup_list_find(const struct cgroup_list *list, uint64_t id);

#endif
