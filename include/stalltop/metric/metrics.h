/* The catalog as it applies to one machine: which events to count, and what they mean. */
#ifndef STALLTOP_METRIC_METRICS_H
#define STALLTOP_METRIC_METRICS_H

#include "stalltop/metric/catalog.h"
#include "stalltop/model/event.h"
#include "stalltop/model/figure.h"
#include "stalltop/model/value.h"

struct metrics;

/* A processor that a user can name in place of the one at hand. */
struct processor {
	const char *name; /* Lasts as long as the catalog. */
	struct machine machine;
	unsigned named_type; /* The core type that the name stands for. A hybrid has the other too.
			      */
};

/* In any letter case. On failure `err` lists the names. */
int processor_find(const struct catalog *catalog, const char *name, struct processor *processor,
		   struct error *err);

/* `catalog` must outlive the metrics; `machine` is copied. An unknown CPU gets generic events. */
struct metrics *metrics_new(const struct catalog *catalog, const struct machine *machine,
			    struct error *err);
void metrics_free(struct metrics *metrics); /* Accepts NULL. */

const struct catalog *metrics_catalog(const struct metrics *metrics);
const struct machine *metrics_machine(const struct metrics *metrics);
const struct cpu_events *metrics_cpu_events(const struct metrics *metrics);
const char *metrics_set_name(const struct metrics *metrics, unsigned set);

/* The design of a core type, such as "Zen 4", or NULL if it has only generic events. */
const char *metrics_core_name(const struct metrics *metrics, unsigned core_type);

/* What backend_pct is a share of: "slots" or "cycles". NULL if the CPU cannot count it. */
const char *metrics_backend_basis(const struct metrics *metrics);

/* What else perf may call an event, as in "a, b + c". Empty if there is nothing. */
const char *metrics_aliases(const struct metrics *metrics, unsigned core_type, const char *event);

/* The general counters that a group can count on while the NMI watchdog runs. */
unsigned metrics_group_counters(const struct metrics *metrics, unsigned core_type);

size_t metrics_quantity_count(const struct metrics *metrics);
size_t metrics_total_count(const struct metrics *metrics); /* Those that some formula uses. */

/* The value of one of the TERM_ names. It is pending if a user has made it vary by row. */
struct value metrics_constant(const struct metrics *metrics, const char *term);

/* What has to be collected for something to be worked out. */
struct needs {
	figure_mask figures;
	set_mask sets;
	event_mask events;
};

/* Both add to `needs`. Verdicts get their other sets row by row, from evaluator_drilldown_rules().
 */
void metrics_column_needs(const struct metrics *metrics, const struct column *column,
			  struct needs *needs);
void metrics_verdict_needs(const struct metrics *metrics, struct needs *needs);

#endif
