/* The files of one process or thread in /proc. Where a function takes both IDs, a `tid` of 0 means
 * the whole process. Text is returned as the kernel gives it, and so is untrusted. */
#ifndef STALLTOP_PROC_TASK_H
#define STALLTOP_PROC_TASK_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "stalltop/base/error.h"
#include "stalltop/base/memory.h"

#define TASK_SELF 0 /* As a PID, it stands for the calling process. */

/* Reads the file `name`, such as "comm", as file_read() does. */
int task_read(char *out, size_t size, pid_t pid, pid_t tid, const char *name);

/* Reads all of a long file, such as "smaps". Returns "" on failure. The caller frees it. */
char *task_read_all(pid_t pid, const char *name);

/* Reads the number after `key` in a file such as "status", "io" or "sched". A number in kB is
 * converted to bytes. In a file without keys, such as "stat", the key is the number of a column as
 * in proc(5): "12". Keys that are joined by "+" give their sum. Returns 0, -ENODATA if a key is
 * missing, or another -errno. */
int task_read_number(pid_t pid, pid_t tid, const char *name, const char *key, uint64_t *number);

/* Keys of "io". A process's totals there include those of the children that it has reaped. */
#define TASK_RW_CALLS_KEY "syscr+syscw"
#define TASK_RW_BYTES_KEY "rchar+wchar"

/* Opens an entry such as "mem" or "map_files/...". Returns a descriptor or -errno. */
int task_open(pid_t pid, int flags, const char *name_format, ...) PRINTF_LIKE(3, 4);
FILE *task_fopen(pid_t pid, const char *name); /* For reading. Returns NULL on failure. */

/* Reads a link such as "exe". Returns the length or -errno. */
int task_readlink(char *out, size_t size, pid_t pid, const char *name);

/* Returns a process's name after text_clean(), or "" if it has gone or is hidden. */
const char *task_name_in(struct arena *arena, pid_t pid, size_t max_bytes);

/* These return a sorted list, which the caller frees. Descriptor 0 is left out. */
pid_t *task_list_processes(size_t *count);
pid_t *task_list_threads(pid_t pid, size_t *count);
int *task_list_own_descriptors(size_t *count);

/* The columns of "stat", as proc(5) numbers them. */
enum task_stat_field {
	STAT_STATE = 3,
	STAT_PARENT,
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
	STAT_GUEST_TICKS = 43,
	STAT_REAPED_GUEST_TICKS,
	STAT_FIELD_END
};

struct task_stat {
	char name[128]; /* Untrusted. */
	char state;
	uint64_t faults;		 /* Minor and major. */
	long long field[STAT_FIELD_END]; /* Only those after the state are set. */
};

/* Returns false if the task has gone. */
bool task_stat_read(struct task_stat *stat, pid_t pid, pid_t tid);

/* Returns whether the task has ever run a KVM guest. Guest time is sampled by ticks, so a VM that
 * is nearly idle gains none in most intervals. */
bool task_runs_guest(pid_t pid, pid_t tid);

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

/* Returns whether this kernel keeps those totals. */
bool task_has_schedstat(void);

/* Reads the command line, with blanks between the arguments. It is empty on failure. This blocks
 * for as long as the process holds its mmap lock. */
void task_read_command(char *out, size_t size, pid_t pid);

struct resident_pages {
	uint64_t bytes, huge_bytes; /* Both include hugetlbfs. */
	uint64_t anonymous_bytes;
};

/* Returns 0 or -errno. The kernel takes the mmap lock and walks every page table for this, which
 * takes milliseconds per gigabyte. */
int task_read_resident_pages(struct resident_pages *pages, pid_t pid);

struct ids {
	pid_t *list;
	size_t count;
};

int ids_compare(const void *a, const void *b); /* For sorting and searching the list. */

/* Lists the children of all of a process's threads. The caller frees the list. */
struct ids task_list_children(pid_t pid);

/* For signalling one process, and never another that has taken over its PID. */
struct process_handle {
	pid_t pid;
	uint64_t start_ticks;
	int fd; /* A pidfd, or /proc/PID, or else negative. */
};

/* `start_ticks` is the start time in /proc of the process, or of its thread `tid` unless that is 0.
 * Returns 0, or -ESRCH if that task has gone. */
int process_handle_open(struct process_handle *handle, pid_t pid, pid_t tid, uint64_t start_ticks);
void process_handle_close(struct process_handle *handle);

bool process_handle_has_exited(const struct process_handle *handle); /* Reaped or not. */

/* Returns 0 or -errno. Where pidfd_send_signal() is missing (before Linux 5.1) or forbidden, a
 * moment is left between checking the start time and kill(). */
int process_handle_signal(const struct process_handle *handle, int number);

#endif
