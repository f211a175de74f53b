/* What the BPF program and its loader both know. */
#ifndef STALLTOP_COLLECT_BPF_CHARGE_H
#define STALLTOP_COLLECT_BPF_CHARGE_H

#include <linux/types.h>

#define CHARGE_MAX_EVENTS 10
#define CHARGE_MAX_SLOTS 32 /* Groups on one CPU. Slot 0 is the always-on group. */
#define CHARGE_MAX_ENTRIES 16384
#define CHARGE_NAME_SIZE 16

/* A shape says how many events to read from each slot, in four bits each. */
#define SHAPE_BITS 4
#define SHAPE_SLOTS_PER_WORD 16

/* IDs here are those of the first PID namespace. */
struct charge_key {
	__u32 tgid;
	__u32 tid; /* 0 unless threads are kept apart. */
	__u64 start_ns;
	__u32 first_group; /* The plan's always-on group for the CPU's core type. */
	__u32 slot;
};

/* What one task did with one group in one interval. Only slot 0 has more than the readings. */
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
struct orders {
	__u64 bpf_counts; /* 0 or 1: the map to write to. */
	__u64 threads;
	__u64 first_group;
	__u64 shape[CHARGE_MAX_SLOTS / SHAPE_SLOTS_PER_WORD];
	__u64 pid_namespace;
	__u64 launched;
};

#endif
