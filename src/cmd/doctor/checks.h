/* From facts to findings. No I/O, so that any machine can be judged in a test. */
#ifndef STALLTOP_CMD_DOCTOR_CHECKS_H
#define STALLTOP_CMD_DOCTOR_CHECKS_H

#include "facts.h"
#include "finding.h"
#include "stalltop/report/report.h"

struct checkup {
	struct finding *findings; /* One for each check, whatever the facts. */
	size_t count;
};

struct checkup diagnose(const struct facts *facts);
void checkup_free(struct checkup *checkup);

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
