/* What /sys says about the machine. */
#ifndef STALLTOP_PROC_SYSFS_H
#define STALLTOP_PROC_SYSFS_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

/* Only perf/ knows what the many attributes under these mean. It reads them through file.h. */
#define CPU_DIR "/sys/devices/system/cpu"
#define PMU_DIR "/sys/bus/event_source/devices"
#define TRACEFS_DIR "/sys/kernel/tracing"
#define OLD_TRACEFS_DIR "/sys/kernel/debug/tracing"

/* Returns false, and leaves the set empty, where sysfs is hidden. */
bool sysfs_read_online_cpus(cpu_set_t *cpus);

/* Both take a kernel without NUMA to have one node, number 0. */
unsigned sysfs_count_memory_nodes(void);
int sysfs_node_of_cpu(size_t cpu);

/* How often the CPU's core and package were slowed for being hot. Only Intel's driver counts
 * this: elsewhere, and for an offline CPU, the result is -1. */
long long sysfs_read_thermal_events(unsigned cpu);

/* Whether transparent huge pages are set to `mode`, which is "always" or "madvise". */
bool sysfs_huge_pages_are(const char *mode);
uint64_t sysfs_huge_page_bytes(void); /* The small page size, if sysfs does not tell. */

/* Reads a firmware string such as "sys_vendor". It is empty on failure. */
void sysfs_read_dmi(char *out, size_t size, const char *name);

bool sysfs_has_btf(void);

#endif
