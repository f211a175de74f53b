/* Latency against size, both on a log scale, in 80 columns. */
#ifndef STALLTOP_CMD_PROBE_CHART_H
#define STALLTOP_CMD_PROBE_CHART_H

#include "probe.h"

void chart_write(FILE *out, const struct probe *probe, bool utf8);

#endif
