/* Finding out by trial what perf_event_open(2) allows this process to count. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>

#include "stalltop/base/kernel.h"
#include "stalltop/perf/pmu.h"
#include "stalltop/proc/file.h"
#include "stalltop/proc/system.h"
#include "stalltop/proc/task.h"

static int try_software_event(struct group_target target)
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

static void read_credentials(struct perf_access *access)
{
	char status[8192];

	task_read(status, sizeof(status), TASK_SELF, 0, "status");

	const char *seccomp = file_find_value(status, "Seccomp");
	const char *effective = file_find_value(status, "CapEff");
	const uint64_t capabilities = effective ? strtoull(effective, NULL, 16) : 0;

	access->seccomp = seccomp && *seccomp != '0';
	access->cap_perfmon = capabilities >> CAP_PERFMON & 1;
	access->cap_bpf = capabilities >> CAP_BPF & 1;
	access->cap_sys_admin = capabilities >> CAP_SYS_ADMIN & 1;
	access->cap_sys_ptrace = capabilities >> CAP_SYS_PTRACE & 1;
}

void perf_access_probe(struct perf_access *access)
{
	const int cpu = sched_getcpu();

	*access = (struct perf_access){
		.user_error = try_software_event((struct group_target){ .cpu = -1 }),
		.kernel_error =
			try_software_event((struct group_target){ .cpu = -1, .kernel_mode = true }),
		.cpu_error = try_software_event(
			(struct group_target){ .tid = -1, .cpu = cpu > 0 ? cpu : 0 }),
		.inherit_thread = !try_software_event(
			(struct group_target){ .cpu = -1, .inherit = INHERIT_THREADS }),
		.paranoid = (int)proc_read_sysctl("kernel/perf_event_paranoid", PARANOID_UNKNOWN),
		.nmi_watchdog = proc_read_sysctl("kernel/nmi_watchdog", 0) == 1,
	};
	read_credentials(access);
}
