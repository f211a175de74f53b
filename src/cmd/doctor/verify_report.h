/* The report of doctor --verify. */
#ifndef STALLTOP_CMD_DOCTOR_VERIFY_REPORT_H
#define STALLTOP_CMD_DOCTOR_VERIFY_REPORT_H

#include "facts.h"
#include "stalltop/report/report.h"
#include "verify/verify.h"

/* Says in one line how many checks passed. The caller frees it. */
char *verify_summary(const struct verification *verification);

/* Without hardware counters, the verification is empty. */
struct report *verify_report(const struct facts *facts, const struct verification *verification,
			     const char *summary);

#endif
