/* A sentence with figures in it: "{100 * share}% of {basis} stall, in {bytes: size}". */
#ifndef STALLTOP_METRIC_TEMPLATE_H
#define STALLTOP_METRIC_TEMPLATE_H

#include "names.h"
#include "stalltop/metric/formula.h"

struct template;

/* The formulas in braces may use `names`. On failure, returns NULL and fills `err`. */
const struct template *template_compile(struct arena *arena, const char *text,
					const struct name_list *names, struct error *err);

/* Returns NULL if any of its figures is absent. An estimate is marked with '~'. */
const char *template_render(struct arena *arena, const struct template *template, const char *basis,
			    formula_lookup *lookup, void *context);

#endif
