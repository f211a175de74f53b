/* At each context switch, charges what the CPU's counters gained to the task that is leaving.
 *
 * There are two maps of charges. At the end of an interval the loader runs `configure` on every
 * CPU, which charges the task that is running there and switches the CPU to the other map. Nothing
 * writes to the old map after that, so it can be emptied without a lock. */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <stdbool.h>

#include "charge.h"
#include "kernel.h"

#define MAX_NAMESPACE_DEPTH 8
#define MAX_ANCESTORS 16

/* Multiplexed groups are charged only to tasks that have run this long, so that short-lived tasks
 * do not fill the map. */
#define MULTIPLEXED_MIN_NS 2000000

/* The kernel lets only programs with a GPL-compatible tag read counters and its own structures. */
const char license_tag[] SEC("license") = "Dual MIT/GPL";

struct slot_state {
	__u64 enabled_ns, running_ns;
	__u64 counts[CHARGE_MAX_EVENTS];
};

/* The totals at the last context switch on one CPU. */
struct cpu_state {
	struct charge_config config; /* All 0 until the CPU is configured. */
	__u64 task_start_ns;	     /* Identifies the task that has the three totals below. */
	__u64 cpu_ns, sys_ns, faults;
	__u64 dropped;
	struct slot_state slots[CHARGE_MAX_SLOTS];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct cpu_state);
} states SEC(".maps");

/* By CPU, slot and event. The loader sets the size. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} counters SEC(".maps");

struct charge_map {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, CHARGE_MAX_ENTRIES);
	__type(key, struct charge_key);
	__type(value, struct charge);
} charges0 SEC(".maps"), charges1 SEC(".maps");

static const struct charge blank;

static __u32 number_in_namespace(struct task_struct *task, __u64 namespace)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	const __u32 level = BPF_CORE_READ(pid, level);

	for (__u32 i = 0; pid && i < MAX_NAMESPACE_DEPTH && i <= level; i++) {
		struct upid *upid = (void *)pid->numbers + i * bpf_core_type_size(struct upid);

		if (BPF_CORE_READ(upid, ns, ns.inum) == namespace)
			return BPF_CORE_READ(upid, nr);
	}
	return 0;
}

static bool descends_from(struct task_struct *task, const struct charge_config *config)
{
	for (int i = 0; i < MAX_ANCESTORS && task; i++) {
		task = BPF_CORE_READ(task, group_leader);
		if (number_in_namespace(task, config->pid_namespace) == config->launched)
			return true;
		task = BPF_CORE_READ(task, real_parent);
	}
	return false;
}

/* A task has lost its IDs by its last switch, so this is done when it starts to exit too. */
static void identify(struct charge *charge, struct task_struct *task,
		     const struct charge_config *config)
{
	const __u64 namespace = config->pid_namespace;

	charge->pid = number_in_namespace(task->group_leader, namespace);
	charge->tid = config->threads ? number_in_namespace(task, namespace) : 0;
	charge->parent = number_in_namespace(task->real_parent->group_leader, namespace);
	charge->uid = task->real_cred->euid.val;
	charge->cgroup_id = bpf_get_current_cgroup_id();
	charge->launched = config->launched && descends_from(task, config);
	charge->exited =
		config->threads ? (task->flags & PF_EXITING) != 0 : task->signal->live.counter == 0;
}

static struct charge *open_charge(struct cpu_state *cpu, struct task_struct *task, __u32 slot,
				  bool *fresh)
{
	const struct charge_key key = {
		.tgid = task->tgid,
		.tid = cpu->config.threads ? task->pid : 0,
		.start_ns = task->group_leader->start_time,
		.first_group = cpu->config.first_group,
		.slot = slot,
	};
	void *map = cpu->config.map ? (void *)&charges1 : (void *)&charges0;
	struct charge *charge = bpf_map_lookup_elem(map, &key);

	if (charge)
		return charge;
	*fresh = bpf_map_update_elem(map, &key, &blank, BPF_NOEXIST) == 0;
	return bpf_map_lookup_elem(map, &key);
}

static struct cpu_state *this_cpu(void)
{
	const __u32 only = 0;

	return bpf_map_lookup_elem(&states, &only);
}

/* This is a global function so that the verifier checks it once, and not for every slot. `slot` is
 * 64 bits wide so that older verifiers see its bound. Unless `wanted`, it only saves the totals. */
__noinline int charge_slot(__u64 slot, __u32 events, bool wanted)
{
	struct cpu_state *cpu = this_cpu();
	const __u32 first =
		(bpf_get_smp_processor_id() * CHARGE_MAX_SLOTS + slot) * CHARGE_MAX_EVENTS;
	struct bpf_perf_event_value now;
	bool fresh;

	if (!cpu || slot >= CHARGE_MAX_SLOTS ||
	    bpf_perf_event_read_value(&counters, first, &now, sizeof(now)) < 0)
		return 0;

	struct slot_state *last = &cpu->slots[slot];
	const bool ran = now.running != last->running_ns;
	/* A group that was opened anew starts again from 0. */
	struct charge *charge = wanted && now.enabled > last->enabled_ns && (ran || slot == 0)
					? open_charge(cpu, bpf_get_current_task_btf(), slot, &fresh)
					: NULL;

	if (charge) {
		__sync_fetch_and_add(&charge->enabled_ns, now.enabled - last->enabled_ns);
		__sync_fetch_and_add(&charge->running_ns, now.running - last->running_ns);
	}
	last->enabled_ns = now.enabled;
	last->running_ns = now.running;

	for (__u32 i = 0; ran && i < CHARGE_MAX_EVENTS && i < events; i++) {
		if (i > 0 && bpf_perf_event_read_value(&counters, first + i, &now, sizeof(now)) < 0)
			break;
		if (charge)
			__sync_fetch_and_add(&charge->counts[i], now.counter - last->counts[i]);
		last->counts[i] = now.counter;
	}
	return 0;
}

__noinline int charge_counters(bool always_on, bool multiplexed)
{
	const struct cpu_state *cpu = this_cpu();

	for (__u32 word = 0; cpu && word < CHARGE_MAX_SLOTS / GROUP_SIZES_PER_WORD; word++) {
		__u64 sizes = cpu->config.group_sizes[word];

		for (__u32 i = 0; sizes && i < GROUP_SIZES_PER_WORD;
		     i++, sizes >>= GROUP_SIZE_BITS) {
			const __u32 slot = word * GROUP_SIZES_PER_WORD + i;
			const __u32 events = sizes & ((1 << GROUP_SIZE_BITS) - 1);

			if (events)
				charge_slot(slot, events, slot == 0 ? always_on : multiplexed);
		}
	}
	return 0;
}

/* These come from the scheduler, because they agree with /proc and perf's clock does not. */
static void save_totals(struct cpu_state *cpu, const struct task_struct *task)
{
	cpu->task_start_ns = task->start_time;
	cpu->cpu_ns = task->se.sum_exec_runtime;
	cpu->sys_ns = task->stime;
	cpu->faults = task->min_flt + task->maj_flt;
}

static void charge_task(struct cpu_state *cpu, struct task_struct *task, __u64 switches)
{
	const struct task_struct *named = cpu->config.threads ? task : task->group_leader;
	/* Skips the idle task, and a task whose switch-in the tracepoint missed. */
	const bool chargeable = task->tgid != 0 && task->start_time == cpu->task_start_ns;
	bool fresh = false;
	struct charge *charge = chargeable ? open_charge(cpu, task, 0, &fresh) : NULL;

	if (!charge) {
		cpu->dropped += chargeable;
		charge_counters(false, false);
		return;
	}
	if (fresh)
		identify(charge, task, &cpu->config);
	__builtin_memcpy(charge->name, named->comm, CHARGE_NAME_SIZE);
	__sync_fetch_and_add(&charge->cpu_ns, task->se.sum_exec_runtime - cpu->cpu_ns);
	__sync_fetch_and_add(&charge->sys_ns, task->stime - cpu->sys_ns);
	__sync_fetch_and_add(&charge->faults, task->min_flt + task->maj_flt - cpu->faults);
	__sync_fetch_and_add(&charge->switches, switches);
	charge_counters(true, charge->cpu_ns >= MULTIPLEXED_MIN_NS);
}

SEC("tp_btf/sched_switch")
int on_switch(const __u64 *arguments)
{
	struct cpu_state *cpu = this_cpu();

	if (cpu && cpu->config.pid_namespace) {
		charge_task(cpu, (struct task_struct *)arguments[1], 1);
		save_totals(cpu, (struct task_struct *)arguments[2]);
	}
	return 0;
}

SEC("tp_btf/sched_process_exit")
int on_exit(const __u64 *arguments)
{
	struct task_struct *task = (struct task_struct *)arguments[0];
	struct cpu_state *cpu = this_cpu();
	bool fresh;
	struct charge *charge =
		cpu && cpu->config.pid_namespace ? open_charge(cpu, task, 0, &fresh) : NULL;

	if (charge)
		identify(charge, task, &cpu->config);
	return 0;
}

/* Returns how many charges found the map full since the last call. */
SEC("raw_tp")
int configure(const __u64 *arguments)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct cpu_state *cpu = this_cpu();

	if (!cpu)
		return 0;
	if (cpu->config.pid_namespace)
		charge_task(cpu, task, 0);

	const __u64 dropped = cpu->dropped;

	cpu->dropped = 0;
#pragma unroll
	for (__u32 i = 0; i < sizeof(struct charge_config) / sizeof(__u64); i++)
		((__u64 *)&cpu->config)[i] = arguments[i];
	charge_counters(false, false);
	save_totals(cpu, task);
	return dropped;
}
