/* The members of kernel structures that the program reads. libbpf finds where they are in the
 * running kernel, so neither their order nor the rest of each structure matters. */
#ifndef STALLTOP_COLLECT_BPF_KERNEL_H
#define STALLTOP_COLLECT_BPF_KERNEL_H

#define RELOCATED __attribute__((preserve_access_index))

#define PF_EXITING 0x4

typedef struct {
	int counter;
} RELOCATED atomic_t;

typedef struct {
	unsigned val;
} RELOCATED kuid_t;

struct ns_common {
	unsigned inum;
} RELOCATED;

struct pid_namespace {
	struct ns_common ns;
} RELOCATED;

struct upid {
	int nr;
	struct pid_namespace *ns;
} RELOCATED;

struct pid {
	unsigned level;
	struct upid numbers[1];
} RELOCATED;

struct cred {
	kuid_t euid;
} RELOCATED;

struct signal_struct {
	atomic_t live;
} RELOCATED;

struct sched_entity {
	unsigned long long sum_exec_runtime;
} RELOCATED;

struct task_struct {
	unsigned flags;
	int pid, tgid;
	struct sched_entity se;
	struct task_struct *real_parent, *group_leader;
	struct pid *thread_pid;
	struct signal_struct *signal;
	const struct cred *real_cred;
	unsigned long long stime, start_time;
	unsigned long min_flt, maj_flt;
	char comm[16];
} RELOCATED;

#endif
