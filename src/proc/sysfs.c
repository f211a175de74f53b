/* Reads the machine's attributes in /sys. */
#include "stalltop/proc/sysfs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/proc/file.h"
#include "stalltop/proc/io.h"

#define HUGE_PAGE_DIR "/sys/kernel/mm/transparent_hugepage"
#define THROTTLE_COUNT CPU_DIR "/cpu%u/thermal_throttle/%s_throttle_count"

bool sysfs_read_online_cpus(cpu_set_t *cpus)
{
	return file_read_cpu_list(cpus, CPU_DIR "/online");
}

unsigned sysfs_count_memory_nodes(void)
{
	cpu_set_t nodes;

	return file_read_cpu_list(&nodes, "/sys/devices/system/node/has_memory")
		       ? (unsigned)CPU_COUNT(&nodes)
		       : 1;
}

int sysfs_node_of_cpu(size_t cpu)
{
	glob_t links;
	int node = 0;

	if (file_glob(&links, CPU_DIR "/cpu%zu/node[0-9]*", cpu))
		node = (int)strtol(basename(links.gl_pathv[0]) + strlen("node"), NULL, 10);
	globfree(&links);
	return node;
}

long long sysfs_read_thermal_events(unsigned cpu)
{
	const long long core = file_read_integer(-1, THROTTLE_COUNT, cpu, "core");

	return core < 0 ? -1 : core + file_read_integer(0, THROTTLE_COUNT, cpu, "package");
}

/* The file lists every mode, and puts the one in force in brackets. */
bool sysfs_huge_pages_are(const char *mode)
{
	char text[64];

	file_read(text, sizeof(text), HUGE_PAGE_DIR "/enabled");

	const char *bracket = strchr(text, '[');

	return bracket && strncmp(bracket + 1, mode, strlen(mode)) == 0;
}

uint64_t sysfs_huge_page_bytes(void)
{
	return (uint64_t)file_read_integer(getpagesize(), HUGE_PAGE_DIR "/hpage_pmd_size");
}

void sysfs_read_dmi(char *out, size_t size, const char *name)
{
	file_read(out, size, "/sys/class/dmi/id/%s", name);
}

bool sysfs_has_btf(void)
{
	return io_is_readable("/sys/kernel/btf/vmlinux");
}
