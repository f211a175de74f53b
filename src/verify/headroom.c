#include "headroom.h"

#include <stdlib.h>
#include <unistd.h>

#include "stalltop/cgroup.h"
#include "stalltop/file.h"

static uint64_t machine_headroom(void)
{
	char *meminfo = file_read_all("/proc/meminfo");
	const char *available = file_find_value(meminfo, "MemAvailable");
	const uint64_t bytes = available ? strtoull(available, NULL, 10) * 1024
					 : (uint64_t)sysconf(_SC_AVPHYS_PAGES) * getpagesize();

	free(meminfo);
	return bytes;
}

/* Page cache that is not in use gives way, so it does not count. */
static long long cgroup_usage(const struct cgroup_directory *directory)
{
	char stat[4096] = "";

	file_read(stat, sizeof(stat), "%s/memory.stat", directory->path);

	const char *idle =
		file_find_value(stat, directory->unified ? "inactive_file" : "total_inactive_file");
	const long long used = file_read_integer(0, "%s/memory.%s", directory->path,
						 directory->unified ? "current" : "usage_in_bytes");
	const long long needed = used - (idle ? strtoll(idle, NULL, 10) : 0);

	return needed > 0 ? needed : 0;
}

static uint64_t within_cgroup(const struct cgroup_directory *directory, uint64_t bytes)
{
	static const char *const limits[] = { "max", "high", "limit_in_bytes", NULL };
	const long long used = cgroup_usage(directory);

	for (const char *const *name = limits; *name; name++) {
		const long long limit = file_read_integer(-1, "%s/memory.%s", directory->path, *name);
		const uint64_t left = limit > used ? (uint64_t)(limit - used) : 0;

		if (limit >= 0 && left < bytes)
			bytes = left;
	}
	return bytes;
}

uint64_t headroom_bytes(void)
{
	char *memberships = file_read_all("/proc/self/cgroup");
	char *mountinfo = file_read_all("/proc/self/mountinfo");
	struct cgroup_directory directory = cgroup_directory_of(memberships, "memory", mountinfo);
	uint64_t bytes = machine_headroom();

	for (bool more = directory.path; more; more = cgroup_directory_ascend(&directory))
		bytes = within_cgroup(&directory, bytes);
	free(directory.path);
	free(mountinfo);
	free(memberships);
	return bytes;
}
