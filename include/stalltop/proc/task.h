/* The files of one process or thread in /proc. Where a function takes both IDs, a `tid` of 0 means
 * the whole process. Text is returned as the kernel gives it, and so is untrusted. */
#ifndef STALLTOP_PROC_TASK_H
#define STALLTOP_PROC_TASK_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "stalltop/base/error.h"

#define TASK_SELF 0 /* As a PID, it stands for the calling process. */

/* Reads the file `name`, such as "comm", in the way of file_read(). */
int task_read(char *out, size_t size, pid_t pid, pid_t tid, const char *name);

/* Reads all of a long file, such as "smaps". Returns "" on failure. The caller frees it. */
char *task_read_all(pid_t pid, const char *name);

/* Reads the number after `key` in a file such as "status", "io" or "sched". A number in kB is
 * converted to bytes. In a file without keys, such as "stat", the key is the number of a column as
 * in proc(5): "12". Returns 0, -ENODATA if the key is missing, or another -errno. */
int task_read_number(pid_t pid, pid_t tid, const char *name, const char *key, uint64_t *number);

/* Opens an entry such as "mem" or "map_files/...". Returns a descriptor or -errno. */
int task_open(pid_t pid, int flags, const char *name_format, ...) PRINTF_LIKE(3, 4);
FILE *task_fopen(pid_t pid, const char *name); /* For reading. Returns NULL on failure. */

/* Reads a link such as "exe". Returns the length or -errno. */
int task_readlink(char *out, size_t size, pid_t pid, const char *name);

/* Both list in order, and the caller frees the list. Descriptor 0 is left out. */
pid_t *task_list_threads(pid_t pid, size_t *count);
int *task_list_own_descriptors(size_t *count);

/* The columns of "stat", as proc(5) numbers them. */
enum task_stat_field {
	STAT_STATE = 3,
	STAT_MINOR_FAULTS = 10,
	STAT_REAPED_MINOR_FAULTS,
	STAT_MAJOR_FAULTS,
	STAT_REAPED_MAJOR_FAULTS,
	STAT_USER_TICKS,
	STAT_SYS_TICKS,
	STAT_REAPED_USER_TICKS,
	STAT_REAPED_SYS_TICKS,
	STAT_NICE = 19,
	STAT_THREADS,
	STAT_START_TICKS = 22,
	STAT_RESIDENT_PAGES = 24,
	STAT_LAST_CPU = 39,
};

struct task_stat {
	char name[128]; /* Not cleaned. */
	char state;
	long long field[STAT_LAST_CPU + 1]; /* Only those after the state are set. */
};

/* Returns false if the task has gone. */
bool task_stat_read(struct task_stat *stat, pid_t pid, pid_t tid);

/* A process's memory can be read only through a living thread. Returns `pid` itself, unless that
 * thread has exited and another has not. */
pid_t task_live_thread(pid_t pid);

/* Returns the PID of a thread's process, or `tid` itself if /proc does not tell. */
pid_t task_process_of(pid_t tid);

/* A thread's totals since it started. */
struct schedstat {
	uint64_t cpu_ns, runq_ns, switches;
};

/* With a `tid` of 0, this reads the main thread. Returns false if the thread has gone. */
bool task_read_schedstat(struct schedstat *stat, pid_t pid, pid_t tid);

/* Whether this kernel keeps those totals. */
bool task_has_schedstat(void);

/* The next two can block for as long as the process holds its mmap lock. */

/* Reads the command line, with blanks between the arguments. It is empty on failure. */
void task_read_command(char *out, size_t size, pid_t pid);

struct resident_pages {
	uint64_t bytes, huge_bytes; /* Both include hugetlbfs. */
};

/* The kernel walks every page table for this, which takes milliseconds for each gigabyte. Returns 0
 * or -errno. */
int task_read_resident_pages(struct resident_pages *pages, pid_t pid);

#endif
