/* What /proc and /sys say about the machine as a whole. */
#ifndef STALLTOP_PROC_SYSTEM_H
#define STALLTOP_PROC_SYSTEM_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Time since boot, in units of proc_seconds_per_tick(). `busy` includes `sys` and `guest`. */
struct cpu_ticks {
	unsigned cpu; /* 0 in the totals of the machine. */
	uint64_t busy, sys, steal, idle, guest;
};

double proc_seconds_per_tick(void);

/* With fewer ticks than this, a single stolen tick would be a noteworthy share. */
#define STEAL_MIN_TICKS 20

/* The totals of /proc/stat. Some sandboxes hide that file, and then only `read_ns` is set. */
struct proc_totals {
	bool known;
	uint64_t read_ns;
	struct cpu_ticks ticks;
	uint64_t switches;
};

struct proc_totals proc_read_totals(void);

/* Reads the ticks of each online CPU, and sets `read_ns` to the time. The caller frees the list. */
struct cpu_ticks *proc_read_cpus(size_t *count, uint64_t *read_ns);

/* Lists the processes in order. The caller frees the list. */
pid_t *proc_list_pids(size_t *count);

/* Returns the ID that the kernel gave out last, or 0. */
pid_t proc_last_pid(void);

/* Finds the owner of the process's directory. Returns false if the process has exited. */
bool proc_find_owner(pid_t pid, uid_t *owner);

/* Other tasks can be hidden in two ways: by the hidepid mount option, and by a PID namespace. */
bool proc_hides_users(void);
bool proc_in_pid_namespace(void);

/* Finds the inode number that identifies the caller's PID namespace. Returns 0 or -errno. */
int proc_find_pid_namespace(uint64_t *inode);

/* Returns the value of a sysctl such as "kernel/nmi_watchdog", or else `fallback`. */
long long proc_read_sysctl(const char *name, long long fallback);

/* Reads the start of /proc/cpuinfo, which describes the first CPU, for file_find_value(). */
void proc_read_cpuinfo(char *out, size_t size);

/* Only perf/ knows what the many attributes under these mean. It reads them through file.h. */
#define CPU_DIR "/sys/devices/system/cpu"
#define PMU_DIR "/sys/bus/event_source/devices"
#define TRACEFS_DIR "/sys/kernel/tracing"
#define OLD_TRACEFS_DIR "/sys/kernel/debug/tracing"

/* Returns false, and leaves the set empty, where sysfs is hidden. */
bool sysfs_read_online_cpus(cpu_set_t *cpus);

/* Finds the CPUs that are kept free of interruptions, by isolcpus= or nohz_full=. */
void sysfs_read_isolated_cpus(cpu_set_t *cpus);

/* Both treat a kernel without NUMA as having one node, number 0. */
unsigned sysfs_count_memory_nodes(void);
int sysfs_node_of_cpu(size_t cpu);

/* Returns how often the CPU's core and package were thermally throttled. Only Intel's driver counts
 * this: elsewhere, and for an offline CPU, the result is -1. */
long long sysfs_read_thermal_events(unsigned cpu);

/* Returns whether transparent huge pages are set to `mode`, which is "always" or "madvise". */
bool sysfs_huge_pages_are(const char *mode);
uint64_t sysfs_huge_page_bytes(void); /* The small page size, if sysfs does not tell. */

/* Reads a firmware string such as "sys_vendor". It is empty on failure. */
void sysfs_read_dmi(char *out, size_t size, const char *name);

bool sysfs_has_btf(void);
bool sysfs_has_mediated_pmu(void); /* Whether KVM hands the PMU over to its guests. */

/* How much more memory this process can touch without being refused, swapped out or killed. */
struct mem_available {
	uint64_t bytes;
	const char *limit; /* What sets it, for use in a sentence: "free memory". Static. */
};

/* Returns the least that the machine, the process's cgroups and its resource limits have left.
 * With `evicting`, active page cache counts as available too, since it can fill a cgroup. */
struct mem_available mem_available_find(bool evicting);

#endif
