#include "stalltop/proc/mem_available.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "stalltop/base/memory.h"
#include "stalltop/proc/cgroup.h"
#include "stalltop/proc/file.h"

static uint64_t machine_mem_available(void)
{
	char *meminfo = file_read_all("/proc/meminfo");
	const char *available = file_find_value(meminfo, "MemAvailable");
	const uint64_t bytes = available ? strtoull(available, NULL, 10) * 1024
					 : (uint64_t)sysconf(_SC_AVPHYS_PAGES) * getpagesize();

	free(meminfo);
	return bytes;
}

static long long stat_bytes(const char *stat, const char *key)
{
	const char *value = file_find_value(stat, key);

	return value ? strtoll(value, NULL, 10) : 0;
}

/* Page cache that is not in use gives way, so it does not count. */
static long long cgroup_usage(const struct cgroup_directory *directory, bool evicting)
{
	char stat[4096] = "";

	file_read(stat, sizeof(stat), "%s/memory.stat", directory->path);

	const long long idle =
		stat_bytes(stat, directory->unified ? "inactive_file" : "total_inactive_file");
	const long long active =
		stat_bytes(stat, directory->unified ? "active_file" : "total_active_file");
	const long long used = file_read_integer(0, "%s/memory.%s", directory->path,
						 directory->unified ? "current" : "usage_in_bytes");
	const long long needed = used - idle - (evicting ? active : 0);

	return needed > 0 ? needed : 0;
}

static uint64_t within_cgroup(const struct cgroup_directory *directory, bool evicting,
			      uint64_t bytes)
{
	static const char *const limits[] = { "max", "high", "limit_in_bytes", NULL };
	const long long used = cgroup_usage(directory, evicting);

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
	char *memberships = file_read_all("/proc/self/cgroup");
	char *mountinfo = file_read_all("/proc/self/mountinfo");
	struct cgroup_directory directory = cgroup_directory_of(memberships, "memory", mountinfo);
	uint64_t bytes = UINT64_MAX;

	for (bool more = directory.path; more; more = cgroup_directory_ascend(&directory))
		bytes = within_cgroup(&directory, evicting, bytes);
	free(directory.path);
	free(mountinfo);
	free(memberships);
	return bytes;
}

/* `key` names the line of /proc/self/status that the kernel holds against the limit. */
static uint64_t resource_mem_available(int resource, const char *key)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) < 0 || limit.rlim_cur == RLIM_INFINITY)
		return UINT64_MAX;

	char *status = file_read_all("/proc/self/status");
	const char *kib = file_find_value(status, key);
	const uint64_t used = kib ? strtoull(kib, NULL, 10) * 1024 : 0;

	free(status);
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
