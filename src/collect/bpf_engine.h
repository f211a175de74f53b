/* The loaded BPF program, which charges the CPUs' counts to tasks. Nothing is pinned, so the kernel
 * unloads it when this process ends. */
#ifndef STALLTOP_COLLECT_BPF_ENGINE_H
#define STALLTOP_COLLECT_BPF_ENGINE_H

#include "bpf_counts.h"
#include "stalltop/perf/cpu_counters.h"

struct bpf_engine;

/* Charges nothing until bpf_engine_resume(). `counters` must outlive the result. On failure,
 * returns NULL and fills `err`. */
struct bpf_engine *bpf_engine_open(struct cpu_counters *counters, pid_t launched,
				   struct error *err);
void bpf_engine_close(struct bpf_engine *bpf); /* Accepts NULL. */

/* Gives the program the always-on groups that were opened since the last call. The first call, and
 * any with `restart`, also drops what was charged so far, as is necessary after a change of plan.
 */
void bpf_engine_resume(struct bpf_engine *bpf, bool threads, bool restart);

/* Until the interval ends, the program also reads the multiplexed groups of `sets`. */
void bpf_engine_read_sets(struct bpf_engine *bpf, set_mask sets);

/* Fills `counts`. `threads` says whether threads are kept apart in the next interval. */
void bpf_engine_end_interval(struct bpf_engine *bpf, bool threads, struct bpf_counts *counts);

#endif
