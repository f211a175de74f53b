/* The inside of struct metrics: the catalog's formulas, bound to what one machine can count. */
#ifndef STALLTOP_METRIC_BINDING_H
#define STALLTOP_METRIC_BINDING_H

#include "cpu.h"
#include "stalltop/metric/metrics.h"

struct bound_symbol {
	const struct formula *formula; /* Of a term or a column, folded. */
	struct value fixed;	       /* Pending if it varies. */
	struct needs needs;
	bool bound;
};

struct metrics {
	const struct catalog *catalog;
	struct machine machine;
	struct arena arena;
	struct cpu cpus[MACHINE_MAX_CORE_TYPES];
	struct cpu_events cpu_events;
	/* Both are ordered like the catalog's. */
	struct bound_symbol *symbols;
	const struct formula **rules;
};

struct evaluator;

const struct metrics *evaluator_metrics(const struct evaluator *evaluator);
formula_lookup evaluator_symbol; /* Its context is an evaluator. */

#endif
