/* Replaces bpf_engine.c in a build without libbpf. Opening fails, so nothing else has work. */
#include <errno.h>

#include "bpf_engine.h"

#define UNUSED __attribute__((unused))

struct bpf_engine *bpf_engine_open(struct cpu_counters *counters UNUSED, pid_t launched UNUSED,
				   struct error *err)
{
	error_set(err, -ENOPKG, "this stalltop was built without libbpf and clang");
	return NULL;
}

void bpf_engine_close(struct bpf_engine *bpf UNUSED)
{
}

void bpf_engine_resume(struct bpf_engine *bpf UNUSED, bool threads UNUSED, bool restart UNUSED)
{
}

void bpf_engine_read_sets(struct bpf_engine *bpf UNUSED, set_mask sets UNUSED)
{
}

void bpf_engine_end_interval(struct bpf_engine *bpf UNUSED, bool threads UNUSED,
			     struct bpf_counts *counts UNUSED)
{
}
