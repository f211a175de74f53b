/* The report of stalltop profile, and the parts of it that the panes show. */
#ifndef STALLTOP_REPORT_PROFILE_REPORT_H
#define STALLTOP_REPORT_PROFILE_REPORT_H

#include "stalltop/model/profile.h"
#include "stalltop/report/report.h"

#define PROFILE_REPORT_MIN_PCT 1 /* A source line with less of the time is not shown. */

struct profile_table {
	struct report *table;
	enum profile_basis basis;
	bool bars;  /* Each function has a bar for its time. */
	bool lines; /* Each function is followed by its source lines. */
};

/* `subject` is clean text that says what was sampled. */
struct report *profile_report(const struct profile *profile, const char *subject);

void profile_report_function(const struct profile_table *table,
			     const struct profile_function *function);

/* Adds a section that says what the columns mean, and what limits the figures. */
void profile_report_notes(struct report *parent, const struct profile *profile);

/* Returns whether the code is estimated to spend much of its own time waiting for memory. */
bool profile_report_waits(const struct shares *shares);

#endif
