/* Loads the BPF program, configures it on each CPU, and drains its maps. */
#include "bpf_engine.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/proc/system.h"

#define DRAIN_BATCH 128

/* The compiled program, from object.S. */
extern const char charge_object[], charge_object_end[];

struct bpf_engine {
	struct bpf_object *object;
	struct bpf_link *links[2];
	int configure_fd, counters_fd, charges_fds[2];
	struct cpu_counters *counters;
	struct charge_config config;
	unsigned dropped;
	bool started, whole_interval;
};

static int check_kernel(struct error *err)
{
	if (!sysfs_has_btf())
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
	bpf->configure_fd = bpf_program__fd(bpf_object__find_program_by_name(object, "configure"));
	bpf->counters_fd = bpf_object__find_map_fd_by_name(object, "counters");
	bpf->charges_fds[0] = bpf_object__find_map_fd_by_name(object, "charges0");
	bpf->charges_fds[1] = bpf_object__find_map_fd_by_name(object, "charges1");
	return 0;
}

struct bpf_engine *bpf_engine_open(struct cpu_counters *counters, pid_t launched, struct error *err)
{
	uint64_t namespace;
	const int found = proc_find_pid_namespace(&namespace);

	/* libbpf would print the verifier's whole log over the screen. */
	libbpf_set_print(NULL);
	if (found < 0) {
		error_set(err, found, "cannot identify the PID namespace: %s", strerror(-found));
		return NULL;
	}
	if (check_kernel(err) < 0)
		return NULL;

	struct bpf_engine *bpf = xcalloc(1, sizeof(*bpf));
	const int result = load(bpf);

	/* libbpf has freed the kernel's types, which take more memory than the rest of stalltop. */
	malloc_trim(0);
	if (result < 0) {
		error_set(err, result,
			  "the kernel refused the BPF program (%s): it takes Linux 5.11, "
			  "and root or CAP_BPF and CAP_PERFMON",
			  strerror(-result));
		bpf_engine_close(bpf);
		return NULL;
	}
	bpf->counters = counters;
	bpf->config.pid_namespace = namespace;
	bpf->config.launched = (__u64)launched;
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

static void share_group(const struct bpf_engine *bpf, size_t cpu, size_t slot,
			const struct group *group)
{
	for (size_t i = 0; i < group->count; i++) {
		const __u32 key = (__u32)((cpu * CHARGE_MAX_SLOTS + slot) * CHARGE_MAX_EVENTS + i);

		bpf_map_update_elem(bpf->counters_fd, &key, &group->fds[i], BPF_ANY);
	}
}

static void configure_cpu(struct bpf_engine *bpf, size_t number, set_mask sets)
{
	struct counted_cpu *cpu = &bpf->counters->cpus[number];
	const struct plan *plan = bpf->counters->plan;
	struct charge_config config = bpf->config;
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &config, .ctx_size_in = sizeof(config),
		    .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = (__u32)number);

	config.first_group = cpu->first_group;
	for (size_t slot = 0, i = cpu->first_group;
	     slot < CHARGE_MAX_SLOTS && i < plan->group_count; slot++, i++) {
		const struct group *group = cpu_counters_group(cpu, i);

		if (group && cpu->changed)
			share_group(bpf, number, slot, group);
		if (group && (slot == 0 || sets >> plan->groups[i].set & 1))
			config.group_sizes[slot / GROUP_SIZES_PER_WORD] |=
				(__u64)group->count
				<< slot % GROUP_SIZES_PER_WORD * GROUP_SIZE_BITS;
	}
	cpu->changed = false;
	/* This fails only for a CPU that has just gone offline. */
	if (bpf_prog_test_run_opts(bpf->configure_fd, &run) == 0)
		bpf->dropped += run.retval;
}

void bpf_engine_read_sets(struct bpf_engine *bpf, set_mask sets)
{
	for (size_t i = 0; i < bpf->counters->count; i++)
		if (bpf->counters->cpus[i].online)
			configure_cpu(bpf, i, sets);
}

static void drain(int map, struct bpf_counts *counts)
{
	struct charge_key keys[DRAIN_BATCH];
	struct charge charges[DRAIN_BATCH];
	struct charge_entry *entries = NULL;
	size_t entry_count = 0;
	__u32 position = 0;

	for (int result = 0; result == 0;) {
		__u32 count = DRAIN_BATCH;

		/* The last batch comes with ENOENT. */
		result = bpf_map_lookup_and_delete_batch(map, &position, &position, keys, charges,
							 &count, NULL);
		for (size_t i = 0; i < count && (result == 0 || result == -ENOENT); i++)
			*ARRAY_PUSH(entries, entry_count) =
				(struct charge_entry){ keys[i], charges[i] };
	}
	bpf_counts_fill(counts, entries, entry_count);
	free(entries);
}

void bpf_engine_end_interval(struct bpf_engine *bpf, bool threads, struct bpf_counts *counts)
{
	const int old_map = bpf->charges_fds[bpf->config.map];

	bpf->config.map ^= 1;
	bpf->config.threads = threads;
	bpf_engine_read_sets(bpf, 0);
	drain(old_map, counts);
	counts->dropped = bpf->dropped;
	counts->incomplete = bpf->dropped > 0 || !bpf->whole_interval;
	bpf->dropped = 0;
	bpf->whole_interval = bpf->started;
}

void bpf_engine_resume(struct bpf_engine *bpf, bool threads, bool restart)
{
	if (restart || !bpf->started) {
		struct bpf_counts stale = { 0 };

		bpf_engine_end_interval(bpf, threads, &stale);
		bpf_counts_clear(&stale);
		bpf->started = true;
		bpf->whole_interval = false;
	}
	for (size_t i = 0; i < bpf->counters->count; i++)
		if (bpf->counters->cpus[i].changed)
			configure_cpu(bpf, i, 0);
}
