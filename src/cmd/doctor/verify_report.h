/* doctor --verify, whose output is meant to be pasted into a bug report. It names no host. */
#ifndef STALLTOP_CMD_DOCTOR_VERIFY_REPORT_H
#define STALLTOP_CMD_DOCTOR_VERIFY_REPORT_H

#include "facts.h"
#include "stalltop/cli/settings.h"
#include "verify/verify.h"

struct verify_report {
	const struct facts *facts;
	struct verification verification; /* Empty without hardware counters. */
	char *summary;
};

/* Runs the workloads and prints the proof. Returns the exit status. */
int prove(const struct facts *facts, const struct settings *settings);

/* The subject is a struct proof. */
void verify_report_write_text(FILE *out, const void *subject);
void verify_report_write_json(FILE *out, const void *subject);

/* The caller frees both. */
char *describe_core_type(const struct core_type *core); /* "family 0x6 model 0x6a stepping 6" */
char *describe_event_code(const struct event *event);	/* "raw 0x1a2" */

#endif
