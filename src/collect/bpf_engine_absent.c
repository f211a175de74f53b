/* tracer.h for a build without libbpf. No tracer can be opened, so the rest is never called. */
#include <errno.h>

#include "bpf_engine.h"

#define UNUSED __attribute__((unused))

struct tracer *tracer_open(pid_t launched UNUSED, struct error *err)
{
	error_set(err, -ENOSYS, "this stalltop was built without libbpf and clang");
	return NULL;
}

void tracer_close(struct tracer *tracer UNUSED)
{
}

void tracer_order(struct tracer *tracer UNUSED, struct percpu *percpu UNUSED,
		  const struct plan *plan UNUSED, set_mask sets UNUSED)
{
}

void tracer_turn(struct tracer *tracer UNUSED, struct percpu *percpu UNUSED,
		 const struct plan *plan UNUSED, bool threads UNUSED, struct ledger *ledger UNUSED)
{
}

void tracer_keep_up(struct tracer *tracer UNUSED, struct percpu *percpu UNUSED,
		    const struct plan *plan UNUSED, bool threads UNUSED)
{
}

void tracer_discard(struct tracer *tracer UNUSED)
{
}
