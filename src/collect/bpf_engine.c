#include "bpf_engine.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAIN_BATCH 128

/* The compiled program, from object.S. */
extern const char charge_object[], charge_object_end[];

struct bpf_engine {
	struct bpf_object *object;
	struct bpf_link *links[2];
	int obey, counters, ledgers[2];
	struct orders orders;
	unsigned dropped;
	bool started, whole_interval;
};

static int check_kernel(struct error *err)
{
	if (access("/sys/kernel/btf/vmlinux", R_OK) < 0)
		return error_set(err, -ENOENT, "this kernel has no BTF (CONFIG_DEBUG_INFO_BTF)");

	/* Loading the kernel's types takes 40 ms, so a cheap call goes first. */
	const int fd = bpf_map_create(BPF_MAP_TYPE_QUEUE, NULL, 0, sizeof(int), 1, NULL);

	if (fd >= 0)
		return close(fd);
	if (fd == -EPERM || fd == -EACCES)
		return error_set(err, fd,
				 "BPF is denied: it takes root, or CAP_BPF and CAP_PERFMON");
	return error_set(err, fd, "this kernel has no BPF: %s", strerror(-fd));
}

static int load(struct bpf_engine *bpf)
{
	static const char *const hooks[] = { "on_switch", "on_exit" };
	struct bpf_object *object = bpf->object = bpf_object__open_mem(
		charge_object, (size_t)(charge_object_end - charge_object),
		&(struct bpf_object_open_opts){ .sz = sizeof(struct bpf_object_open_opts),
						.object_name = "stalltop" });

	if (!object)
		return -errno;
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "counters"),
				 (__u32)libbpf_num_possible_cpus() * CHARGE_MAX_SLOTS *
					 CHARGE_MAX_EVENTS);

	const int result = bpf_object__load(object);

	if (result < 0)
		return result;
	for (size_t i = 0; i < ARRAY_LENGTH(hooks); i++) {
		bpf->links[i] =
			bpf_program__attach(bpf_object__find_program_by_name(object, hooks[i]));
		if (!bpf->links[i])
			return -errno;
	}
	bpf->obey = bpf_program__fd(bpf_object__find_program_by_name(object, "obey"));
	bpf->counters = bpf_object__find_map_fd_by_name(object, "counters");
	bpf->ledgers[0] = bpf_object__find_map_fd_by_name(object, "ledger0");
	bpf->ledgers[1] = bpf_object__find_map_fd_by_name(object, "ledger1");
	return 0;
}

struct bpf_engine *bpf_engine_open(pid_t launched, struct error *err)
{
	struct stat namespace;

	/* It would print the verifier's whole log over the screen. */
	libbpf_set_print(NULL);
	if (stat("/proc/self/ns/pid", &namespace) < 0) {
		error_set(err, -errno, "cannot identify the PID namespace: %s", strerror(errno));
		return NULL;
	}
	if (check_kernel(err) < 0)
		return NULL;

	struct bpf_engine *bpf = xcalloc(1, sizeof(*bpf));
	const int result = load(bpf);

	/* The kernel's types, which libbpf has freed, are larger than all the rest of stalltop. */
	malloc_trim(0);
	if (result < 0) {
		error_set(err, result,
			  "the kernel refused the BPF program (%s): it takes Linux 5.11, "
			  "and root or CAP_BPF and CAP_PERFMON",
			  strerror(-result));
		bpf_engine_close(bpf);
		return NULL;
	}
	bpf->orders.pid_namespace = namespace.st_ino;
	bpf->orders.launched = (__u64)launched;
	return bpf;
}

void bpf_engine_close(struct bpf_engine *bpf)
{
	if (!bpf)
		return;
	for (size_t i = 0; i < ARRAY_LENGTH(bpf->links); i++)
		bpf_link__destroy(bpf->links[i]);
	bpf_object__close(bpf->object);
	free(bpf);
}

static void hand_over(const struct bpf_engine *bpf, size_t cpu, size_t slot,
		      const struct group *group)
{
	for (size_t i = 0; i < group->count; i++) {
		const __u32 key = (__u32)((cpu * CHARGE_MAX_SLOTS + slot) * CHARGE_MAX_EVENTS + i);

		bpf_map_update_elem(bpf->counters, &key, &group->fds[i], BPF_ANY);
	}
}

static void order_cpu(struct bpf_engine *bpf, struct counted_cpu *counters, size_t cpu,
		      const struct plan *plan, set_mask sets)
{
	struct orders orders = bpf->orders;
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &orders, .ctx_size_in = sizeof(orders),
		    .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = (__u32)cpu);

	orders.first_group = counters->first_group;
	for (size_t slot = 0;
	     slot < CHARGE_MAX_SLOTS && orders.first_group + slot < plan->group_count; slot++) {
		const size_t index = orders.first_group + slot;
		const struct group *group = cpu_counters_group(counters, index);

		if (plan->groups[index].software)
			break;
		if (!group)
			continue;
		if (counters->changed)
			hand_over(bpf, cpu, slot, group);
		if (slot == 0 || sets >> plan->groups[index].set & 1)
			orders.shape[slot / SHAPE_SLOTS_PER_WORD] |=
				(__u64)group->count << slot % SHAPE_SLOTS_PER_WORD * SHAPE_BITS;
	}
	counters->changed = false;
	/* This fails only for a CPU that has just gone offline. */
	if (bpf_prog_test_run_opts(bpf->obey, &run) == 0)
		bpf->dropped += run.retval;
}

void bpf_engine_order(struct bpf_engine *bpf, struct cpu_counters *percpu, const struct plan *plan,
		      set_mask sets)
{
	for (size_t cpu = 0; cpu < percpu->count; cpu++)
		if (percpu->cpus[cpu].online)
			order_cpu(bpf, &percpu->cpus[cpu], cpu, plan, sets);
}

static void drain(int map, struct bpf_counts *bpf_counts)
{
	struct charge_key keys[DRAIN_BATCH];
	struct charge charges[DRAIN_BATCH];
	__u32 position = 0;

	for (int result = 0; result == 0;) {
		__u32 count = DRAIN_BATCH;

		/* The last batch comes with ENOENT. */
		result = bpf_map_lookup_and_delete_batch(map, &position, &position, keys, charges,
							 &count, NULL);
		for (size_t i = 0; i < count && (result == 0 || result == -ENOENT); i++)
			bpf_counts_add(bpf_counts, &keys[i], &charges[i]);
	}
}

void bpf_engine_turn(struct bpf_engine *bpf, struct cpu_counters *percpu, const struct plan *plan,
		     bool threads, struct bpf_counts *bpf_counts)
{
	const int quiet = bpf->ledgers[bpf->orders.bpf_counts];

	bpf->orders.bpf_counts ^= 1;
	bpf->orders.threads = threads;
	bpf_engine_order(bpf, percpu, plan, 0);
	drain(quiet, bpf_counts);
	bpf_counts_settle(bpf_counts);
	bpf_counts->dropped = bpf->dropped;
	bpf_counts->incomplete = bpf->dropped > 0 || !bpf->whole_interval;
	bpf->dropped = 0;
	bpf->whole_interval = bpf->started;
}

void bpf_engine_keep_up(struct bpf_engine *bpf, struct cpu_counters *percpu,
			const struct plan *plan, bool threads)
{
	struct bpf_counts stale = { 0 };

	if (!bpf->started) {
		bpf_engine_turn(bpf, percpu, plan, threads, &stale);
		bpf_counts_clear(&stale);
		bpf->started = true;
	}
	for (size_t cpu = 0; cpu < percpu->count; cpu++)
		if (percpu->cpus[cpu].changed)
			order_cpu(bpf, &percpu->cpus[cpu], cpu, plan, 0);
}

void bpf_engine_discard(struct bpf_engine *bpf)
{
	bpf->started = false;
}
