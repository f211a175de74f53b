#include "sysfs.h"

#include <glob.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/memory.h"
#include "stalltop/proc/file.h"

int first_cpu(const cpu_set_t *cpus)
{
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, cpus))
			return cpu;
	return 0;
}

/* The Arm driver opens any number and counts nothing. It lists the common events, 0 to 3f and 4000
 * to 403f, only if the CPU has them. */
bool sysfs_disowns_event(const struct core_type *type, const struct event *event)
{
	if (type->vendor != VENDOR_ARM || event->type != PERF_TYPE_RAW ||
	    (event->config & ~UINT64_C(0x403f)) != 0)
		return false;

	glob_t files;
	bool disowned = file_glob(&files, PMU_DIR "/%s/events/*", type->pmu);

	for (size_t i = 0; disowned && i < files.gl_pathc; i++) {
		char text[64];

		file_read(text, sizeof(text), "%s", files.gl_pathv[i]);

		const char *equals = strchr(text, '=');

		disowned = !equals || strtoull(equals + 1, NULL, 16) != event->config;
	}
	globfree(&files);
	return disowned;
}
