/* Finds the tightest of the limits on the memory of this process. */
#include "stalltop/proc/system.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "stalltop/proc/cgroup.h"
#include "stalltop/proc/file.h"
#include "stalltop/proc/task.h"

static uint64_t machine_mem_available(void)
{
	char meminfo[1024];

	file_read(meminfo, sizeof(meminfo), "/proc/meminfo");
	return file_find_number(meminfo, "MemAvailable",
				(uint64_t)sysconf(_SC_AVPHYS_PAGES) * getpagesize());
}

static uint64_t within_cgroup(const struct cgroup_directory *directory, bool evicting,
			      uint64_t bytes)
{
	static const char *const limits[] = { "max", "high", "limit_in_bytes", NULL };
	char stat[4096];

	file_read(stat, sizeof(stat), "%s/memory.stat", directory->path);

	/* The kernel reclaims inactive page cache before it enforces a limit. */
	uint64_t cache = file_find_number(
		stat, directory->unified ? "inactive_file" : "total_inactive_file", 0);

	if (evicting)
		cache += file_find_number(
			stat, directory->unified ? "active_file" : "total_active_file", 0);

	const long long needed = cgroup_read_memory_bytes(directory) - (long long)cache;
	const long long used = MAX(needed, 0);

	for (const char *const *name = limits; *name; name++) {
		const long long limit =
			file_read_integer(-1, "%s/memory.%s", directory->path, *name);
		const uint64_t left = limit > used ? (uint64_t)(limit - used) : 0;

		if (limit >= 0 && left < bytes)
			bytes = left;
	}
	return bytes;
}

static uint64_t cgroup_mem_available(bool evicting)
{
	char *memberships = task_read_all(TASK_SELF, "cgroup");
	struct cgroup_mounts mounts = { 0 };
	struct cgroup_directory directory = cgroup_find_directory(&mounts, memberships, "memory");
	uint64_t bytes = UINT64_MAX;

	for (bool more = directory.path; more; more = cgroup_directory_ascend(&directory))
		bytes = within_cgroup(&directory, evicting, bytes);
	free(directory.path);
	cgroup_mounts_free(&mounts);
	free(memberships);
	return bytes;
}

/* `key` names the line of /proc/self/status that the kernel holds against the limit. */
static uint64_t resource_mem_available(int resource, const char *key)
{
	struct rlimit limit;
	uint64_t used = 0;

	if (getrlimit(resource, &limit) < 0 || limit.rlim_cur == RLIM_INFINITY)
		return UINT64_MAX;
	task_read_number(TASK_SELF, 0, "status", key, &used);
	return limit.rlim_cur > used ? limit.rlim_cur - used : 0;
}

static struct mem_available least_mem_available(bool evicting)
{
	const struct mem_available all[] = {
		{ machine_mem_available(), "free memory" },
		{ cgroup_mem_available(evicting), "the cgroup's memory limit" },
		{ resource_mem_available(RLIMIT_AS, "VmSize"), "ulimit -v" },
		{ resource_mem_available(RLIMIT_DATA, "VmData"), "ulimit -d" },
	};
	struct mem_available least = all[0];

	for (size_t i = 1; i < ARRAY_LENGTH(all); i++)
		if (all[i].bytes < least.bytes)
			least = all[i];
	return least;
}

struct mem_available mem_available_find(void)
{
	return least_mem_available(false);
}

struct mem_available mem_available_find_evicting(void)
{
	return least_mem_available(true);
}
