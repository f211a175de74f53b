/* Finds out by trial what perf_event_open(2) allows this process to count. */
#include <linux/perf_event.h>
#include <stdlib.h>

#include "stalltop/base/kernel.h"
#include "stalltop/perf/pmu.h"
#include "stalltop/proc/file.h"
#include "stalltop/proc/system.h"
#include "stalltop/proc/task.h"

int perf_access_try(struct group_target target)
{
	static const struct group_plan clock = {
		.count = 1,
		.events = { { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK } },
	};
	struct group group;

	target.disabled = true;

	const int result = group_open(&group, &clock, NULL, &target);

	group_close(&group);
	return -result;
}

void perf_access_probe(struct perf_access *access)
{
	const struct group_target threads = { .cpu = -1, .inherit = INHERIT_THREADS };
	char status[8192];

	task_read(status, sizeof(status), TASK_SELF, 0, "status");

	const char *effective = file_find_value(status, "CapEff");
	const uint64_t capabilities = effective ? strtoull(effective, NULL, 16) : 0;

	*access = (struct perf_access){
		.user_error = perf_access_try((struct group_target){ .cpu = -1 }),
		.kernel_error =
			perf_access_try((struct group_target){ .cpu = -1, .kernel_mode = true }),
		.inherit_thread = perf_access_try(threads) == 0,
		.paranoid = (int)proc_read_sysctl("kernel/perf_event_paranoid", PARANOID_UNKNOWN),
		.seccomp = file_find_number(status, "Seccomp", 0) != 0,
		.nmi_watchdog = proc_read_sysctl("kernel/nmi_watchdog", 0) == 1,
		.cap_perfmon = capabilities >> CAP_PERFMON & 1,
		.cap_sys_admin = capabilities >> CAP_SYS_ADMIN & 1,
		.cap_sys_ptrace = capabilities >> CAP_SYS_PTRACE & 1,
	};
}
