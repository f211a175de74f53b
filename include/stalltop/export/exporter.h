/* Running totals by name or by cgroup, in Prometheus's text format. doc/prometheus.md lists them.
 */
#ifndef STALLTOP_EXPORT_EXPORTER_H
#define STALLTOP_EXPORT_EXPORTER_H

#include "stalltop/view/query.h"

#define EXPORTER_DEFAULT_NAMES 100
#define EXPORTER_MAX_NAMES 10000

/* Sets the query's columns to those that make a source collect what is exported. */
int exporter_choose_columns(struct query *query, const struct catalog *catalog, struct error *err);

#endif
