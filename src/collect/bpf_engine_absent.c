/* BPF engine.h for a build without libbpf. No BPF engine can be opened, so the rest is never
 * called. */
#include <errno.h>

#include "bpf_engine.h"

#define UNUSED __attribute__((unused))

struct bpf_engine *bpf_engine_open(pid_t launched UNUSED, struct error *err)
{
	error_set(err, -ENOSYS, "this stalltop was built without libbpf and clang");
	return NULL;
}

void bpf_engine_close(struct bpf_engine *bpf UNUSED)
{
}

void bpf_engine_order(struct bpf_engine *bpf UNUSED, struct cpu_counters *percpu UNUSED,
		      const struct plan *plan UNUSED, set_mask sets UNUSED)
{
}

void bpf_engine_turn(struct bpf_engine *bpf UNUSED, struct cpu_counters *percpu UNUSED,
		     const struct plan *plan UNUSED, bool threads UNUSED,
		     struct bpf_counts *bpf_counts UNUSED)
{
}

void bpf_engine_keep_up(struct bpf_engine *bpf UNUSED, struct cpu_counters *percpu UNUSED,
			const struct plan *plan UNUSED, bool threads UNUSED)
{
}

void bpf_engine_discard(struct bpf_engine *bpf UNUSED)
{
}
