/* A file of data/cpus/ with all that it inherits, compiled for one core type. */
#ifndef STALLTOP_METRIC_CPU_H
#define STALLTOP_METRIC_CPU_H

#include "definitions.h"
#include "stalltop/model/event.h"

#define CPU_MAX_ANCESTORS 16

struct cpu_event {
	struct event event;
	const char *aliases; /* NULL if there are none. */
	bool must_count;
	size_t rank; /* Its place in `always_on`; after all of those if it has none. */
};

/* Starts zeroed. */
struct cpu {
	struct arena arena;
	const char *name;  /* NULL for a catch-all. */
	const char *basis; /* NULL if there is none. */
	int counters;
	struct event miss_event; /* To sample for last-level misses. Nameless if there is none. */
	struct name_list event_names;
	struct cpu_event *events; /* The user's come last. */
	/* One for each of the catalog's quantities, folded. Its names are indexes of events. */
	const struct formula **quantities;
};

/* Gives the index of the first of the catalog's CPUs that matches. */
int cpu_select(const struct catalog *catalog, const struct core_type *core, bool smt, size_t *index,
	       struct error *err);

/* Call cpu_release() even if this fails. */
int cpu_compile(struct cpu *cpu, const struct catalog *catalog, size_t index,
		const struct core_type *core, bool smt, struct error *err);

/* Looks for mistakes in one of the catalog's CPUs, without a machine for it. */
int cpu_check(const struct catalog *catalog, size_t index, struct error *err);
void cpu_release(struct cpu *cpu);

#endif
