/* The doctor's checks, which turn facts into findings. They do no I/O, so that a test can judge
 * any machine. */
#ifndef STALLTOP_CMD_DOCTOR_CHECKS_H
#define STALLTOP_CMD_DOCTOR_CHECKS_H

#include "facts.h"
#include "stalltop/report/report.h"

enum finding_status {
	FINDING_INFO, /* Neither good nor bad. */
	FINDING_OK,
	FINDING_LIMITED,
	FINDING_MISSING,
	FINDING_UNTESTED, /* Something that another finding reports stood in the way. */
};

/* What one check has to say. */
struct finding {
	const char *detail;
	struct report *fixes;
};

/* Adds to the end of the detail. */
void finding_say(struct finding *finding, const char *format, ...) PRINTF_LIKE(2, 3);

/* Any one fix of a finding is enough. `command` is to be copied as it stands, and may be NULL. */
void finding_fix(struct finding *finding, const char *advice, const char *command);

/* Runs every check, whatever the facts. */
struct report *doctor_report(const struct facts *facts);

/* A check describes what it sees in `finding`, and offers a fix for what is missing. */
typedef enum finding_status check(const struct facts *facts, struct finding *finding);

/* hardware.c: what there is to count with. */
check check_cpu, check_hypervisor, check_pmu, check_counters, check_events, check_columns;
check check_sampling, check_estimate;

/* permissions.c: what this process may do with it. */
check check_perf, check_paranoid, check_capabilities, check_seccomp, check_kernel_mode;
check check_other_users, check_bpf, check_container, check_proc, check_descriptors;

#endif
