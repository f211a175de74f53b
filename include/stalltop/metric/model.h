/* The catalog as it applies to one machine: which events to count, and what they mean. */
#ifndef STALLTOP_METRIC_MODEL_H
#define STALLTOP_METRIC_MODEL_H

#include "stalltop/metric/catalog.h"
#include "stalltop/model/event.h"
#include "stalltop/model/figure.h"
#include "stalltop/model/value.h"

struct model;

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

/* `catalog` must outlive the model; `machine` is copied. An unknown CPU gets generic events. */
struct model *model_new(const struct catalog *catalog, const struct machine *machine,
			struct error *err);
void model_free(struct model *model); /* Accepts NULL. */

const struct catalog *model_catalog(const struct model *model);
const struct machine *model_machine(const struct model *model);
const struct cpu_events *model_cpu_events(const struct model *model);
const char *model_set_name(const struct model *model, unsigned set);

/* The design of a core type, such as "Zen 4", or NULL if it has only generic events. */
const char *model_core_name(const struct model *model, unsigned core_type);

/* What backend_pct is a share of: "slots" or "cycles". NULL if the CPU cannot count it. */
const char *model_backend_basis(const struct model *model);

/* What else perf may call an event, as in "a, b + c". Empty if there is nothing. */
const char *model_aliases(const struct model *model, unsigned core_type, const char *event);

/* The general counters that a group can count on while the NMI watchdog runs. */
unsigned model_group_counters(const struct model *model, unsigned core_type);

size_t model_quantity_count(const struct model *model);
size_t model_total_count(const struct model *model); /* Those that some formula uses. */

/* The value of one of the TERM_ names. It is pending if a user has made it vary by row. */
struct value model_constant(const struct model *model, const char *term);

/* What has to be collected for something to be worked out. */
struct needs {
	figure_mask figures;
	set_mask sets;
	event_mask events;
};

/* Both add to `needs`. Verdicts get their other sets row by row, from evaluator_drilldown_rules().
 */
void model_column_needs(const struct model *model, const struct column *column,
			struct needs *needs);
void model_verdict_needs(const struct model *model, struct needs *needs);

#endif
