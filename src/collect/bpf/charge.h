/* The data that the BPF program shares with its loader. */
#ifndef STALLTOP_COLLECT_BPF_CHARGE_H
#define STALLTOP_COLLECT_BPF_CHARGE_H

#include <linux/types.h>

#define CHARGE_MAX_EVENTS 10
#define CHARGE_MAX_SLOTS 32 /* Groups on one CPU. Slot 0 is the always-on group. */
#define CHARGE_MAX_ENTRIES 16384
#define CHARGE_NAME_SIZE 16

/* The program's arguments are few, so the number of events in each slot is packed into 4 bits. */
#define GROUP_SIZE_BITS 4
#define GROUP_SIZES_PER_WORD 16

/* These IDs belong to the initial PID namespace. */
struct charge_key {
	__u32 tgid;
	__u32 tid; /* 0 unless threads are kept apart. */
	__u64 start_ns;
	__u32 first_group; /* The plan's always-on group for the CPU's core type. */
	__u32 slot;
};

/* What one task did with one group in one interval. Only slot 0 has more than counts. */
struct charge {
	__u64 enabled_ns, running_ns;
	__u64 counts[CHARGE_MAX_EVENTS];
	__u64 cpu_ns, sys_ns, faults, switches;
	__u64 cgroup_id;
	__u32 pid, tid, parent; /* As stalltop sees them; 0 outside its PID namespace. */
	__u32 uid;
	__u32 exited, launched;
	char name[CHARGE_NAME_SIZE];
};

/* The arguments of the program that is run on each CPU. They hold for that CPU from then on. */
struct charge_config {
	__u64 map;     /* 0 or 1: the map to write to. */
	__u64 threads; /* Whether to keep threads apart. */
	__u64 first_group;
	__u64 group_sizes[CHARGE_MAX_SLOTS / GROUP_SIZES_PER_WORD];
	__u64 pid_namespace;
	__u64 launched; /* The PID of the command that stalltop started, or 0. */
};

#endif
