/* What /proc says about the machine as a whole. */
#ifndef STALLTOP_PROC_SYSTEM_H
#define STALLTOP_PROC_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Time since boot, in units of proc_seconds_per_tick(). `busy` includes `sys`. */
struct cpu_ticks {
	unsigned cpu; /* 0 in the totals of the machine. */
	uint64_t busy, sys, steal, idle;
};

double proc_seconds_per_tick(void);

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

/* Returns the user who owns the process's directory, or false if the process has gone. */
bool proc_find_owner(pid_t pid, uid_t *owner);

/* Tasks can be out of sight in two ways: by the hidepid mount option, and by a PID namespace. */
bool proc_hides_users(void);
bool proc_in_pid_namespace(void);

/* Finds the inode number that identifies the caller's PID namespace. Returns 0 or -errno. */
int proc_find_pid_namespace(uint64_t *inode);

/* Returns the value of a sysctl such as "kernel/nmi_watchdog", or else `fallback`. */
long long proc_read_sysctl(const char *name, long long fallback);

/* Reads the start of /proc/cpuinfo, which describes the first CPU, for file_find_value(). */
void proc_read_cpuinfo(char *out, size_t size);

#endif
