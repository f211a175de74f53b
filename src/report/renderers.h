/* The renderers behind report_write(). */
#ifndef STALLTOP_REPORT_RENDERERS_H
#define STALLTOP_REPORT_RENDERERS_H

#include "stalltop/report/report.h"

void report_write_text(FILE *out, const struct report *report);
void report_write_json(FILE *out, const struct report *report);

#endif
