/* The BPF program, loaded. Nothing is pinned, so it goes when the process does, however that ends.
 */
#ifndef STALLTOP_COLLECT_BPF_ENGINE_H
#define STALLTOP_COLLECT_BPF_ENGINE_H

#include "stalltop/collect/bpf_counts.h"
#include "stalltop/perf/cpu_counters.h"

struct tracer;

/* Charges nothing until tracer_keep_up(). On failure, returns NULL and fills `err`. */
struct tracer *tracer_open(pid_t launched, struct error *err);
void tracer_close(struct tracer *tracer); /* Accepts NULL. */

/* Starts the charging, or goes on with it if groups were opened anew. Otherwise does nothing. */
void tracer_keep_up(struct tracer *tracer, struct percpu *percpu, const struct plan *plan,
		    bool threads);

/* The next tracer_keep_up() drops what was charged until then, as it must after a change of plan.
 */
void tracer_discard(struct tracer *tracer);

/* From now on, reads the always-on groups of `percpu` and those of `sets`. */
void tracer_order(struct tracer *tracer, struct percpu *percpu, const struct plan *plan,
		  set_mask sets);

/* Ends the interval and fills `ledger`. In the next, only the always-on groups are read, and
 * threads are kept apart or not. */
void tracer_turn(struct tracer *tracer, struct percpu *percpu, const struct plan *plan,
		 bool threads, struct ledger *ledger);

#endif
