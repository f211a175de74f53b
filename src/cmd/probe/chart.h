/* A chart of latency against size, both on a log scale, in 80 columns. */
#ifndef STALLTOP_CMD_PROBE_CHART_H
#define STALLTOP_CMD_PROBE_CHART_H

#include "probe.h"

struct size_text {
	char text[24];
};

struct size_text chart_size_text(uint64_t bytes); /* "1.25 MiB" */

/* Adds the chart for people, as verbatim lines. */
void chart_add(struct report *parent, const struct probe *probe);

#endif
