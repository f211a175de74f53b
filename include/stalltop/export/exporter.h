/* Running totals by name or by cgroup, in Prometheus's text format. doc/prometheus.md lists them.
 */
#ifndef STALLTOP_EXPORT_EXPORTER_H
#define STALLTOP_EXPORT_EXPORTER_H

#include <stdio.h>

#include "stalltop/view/view.h"

#define EXPORTER_DEFAULT_NAMES 100
#define EXPORTER_MAX_NAMES 10000

struct exporter;

/* Sets the query's columns to those that make a source collect what is exported. */
int exporter_choose_columns(struct query *query, const struct catalog *catalog, struct error *err);

/* At most `max_names` names get series of their own; 0 is the default. `model` must outlive it. */
struct exporter *exporter_new(const struct model *model, size_t max_names, struct error *err);
void exporter_free(struct exporter *exporter); /* Accepts NULL. */

/* Adds the table's interval to the totals and writes them all, so call it once for each snapshot.
 * The view is that of processes or of cgroups. Of the rest of the query only the filter counts. */
void exporter_write(struct exporter *exporter, FILE *out, const struct table *table);

#endif
