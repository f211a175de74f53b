#include "checks.h"

#include <stdlib.h>

static const struct {
	const char *id, *title;
	check *judge;
} checks[] = {
	{ "cpu", "CPU", check_cpu },
	{ "hypervisor", "Hypervisor", check_hypervisor },
	{ "pmu", "PMU", check_pmu },
	{ "counters", "Counters", check_counters },
	{ "events", "Events", check_events },
	{ "columns", "Columns", check_columns },
	{ "sampling", "Sampling", check_sampling },
	{ "estimate", "Estimate", check_estimate },
	{ "perf", "Perf events", check_perf },
	{ "paranoid", "Paranoid", check_paranoid },
	{ "capabilities", "Capabilities", check_capabilities },
	{ "seccomp", "Seccomp", check_seccomp },
	{ "kernel_mode", "Kernel mode", check_kernel_mode },
	{ "other_users", "Other users", check_other_users },
	{ "bpf", "BPF engine", check_bpf },
	{ "container", "Container", check_container },
	{ "proc", "/proc", check_proc },
	{ "descriptors", "Descriptors", check_descriptors },
};

struct checkup diagnose(const struct facts *facts)
{
	struct checkup checkup = { 0 };

	for (size_t i = 0; i < ARRAY_LENGTH(checks); i++) {
		struct finding *finding = ARRAY_PUSH(checkup.findings, checkup.count);

		finding->id = checks[i].id;
		finding->title = checks[i].title;
		finding->status = checks[i].judge(facts, finding);
	}
	return checkup;
}

void checkup_free(struct checkup *checkup)
{
	for (size_t i = 0; i < checkup->count; i++)
		finding_free(&checkup->findings[i]);
	free(checkup->findings);
}
