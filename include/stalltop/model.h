/* The catalog as it applies to one machine: which events to count, and what they mean. */
#ifndef STALLTOP_MODEL_H
#define STALLTOP_MODEL_H

#include "stalltop/catalog.h"
#include "stalltop/event.h"

struct model;

/* `catalog` must outlive the model; `machine` is copied. An unknown CPU gets generic events. */
struct model *model_new(const struct catalog *catalog, const struct machine *machine,
			struct error *err);
void model_free(struct model *model); /* Accepts NULL. */

const struct catalog *model_catalog(const struct model *model);
const struct machine *model_machine(const struct model *model);
const struct event_menu *model_menu(const struct model *model);
const char *model_set_name(const struct model *model, unsigned set);

/* The design of a core type, such as "Zen 4", or NULL if it has only generic events. */
const char *model_core_name(const struct model *model, unsigned core_type);

/* What backend_pct is a share of: "slots" or "cycles". NULL if the CPU cannot count it. */
const char *model_backend_basis(const struct model *model);

#endif
