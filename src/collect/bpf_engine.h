/* The BPF program, loaded. Nothing is pinned, so it goes when the process does, however that ends.
 */
#ifndef STALLTOP_COLLECT_BPF_ENGINE_H
#define STALLTOP_COLLECT_BPF_ENGINE_H

#include "stalltop/collect/bpf_counts.h"
#include "stalltop/perf/cpu_counters.h"

struct bpf_engine;

/* Charges nothing until bpf_engine_keep_up(). On failure, returns NULL and fills `err`. */
struct bpf_engine *bpf_engine_open(pid_t launched, struct error *err);
void bpf_engine_close(struct bpf_engine *bpf); /* Accepts NULL. */

/* Starts the charging, or goes on with it if groups were opened anew. Otherwise does nothing. */
void bpf_engine_keep_up(struct bpf_engine *bpf, struct cpu_counters *percpu,
			const struct plan *plan, bool threads);

/* The next bpf_engine_keep_up() drops what was charged until then, as it must after a change of
 * plan.
 */
void bpf_engine_discard(struct bpf_engine *bpf);

/* From now on, reads the always-on groups of `percpu` and those of `sets`. */
void bpf_engine_order(struct bpf_engine *bpf, struct cpu_counters *percpu, const struct plan *plan,
		      set_mask sets);

/* Ends the interval and fills `BPF counts`. In the next, only the always-on groups are read, and
 * threads are kept apart or not. */
void bpf_engine_turn(struct bpf_engine *bpf, struct cpu_counters *percpu, const struct plan *plan,
		     bool threads, struct bpf_counts *bpf_counts);

#endif
