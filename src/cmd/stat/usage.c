/* Reading a program's CPU time and faults from getrusage(2) or /proc. */
#include "usage.h"

#include <sys/resource.h>

#include "stalltop/proc/descendants.h"
#include "stalltop/proc/system.h"
#include "stalltop/proc/task.h"

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

struct usage usage_of_children(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_CHILDREN, &usage);
	return (struct usage){
		.cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
		.sys_seconds = seconds_of(usage.ru_stime),
		.faults = (double)(usage.ru_minflt + usage.ru_majflt),
		.switches = (double)(usage.ru_nvcsw + usage.ru_nivcsw),
	};
}

static bool add_process(struct usage *usage, pid_t pid)
{
	struct task_stat stat;

	if (!task_stat_read(&stat, pid, 0))
		return false;

	const long long *field = stat.field;
	const long long user = field[STAT_USER_TICKS] + field[STAT_REAPED_USER_TICKS];
	const long long sys = field[STAT_SYS_TICKS] + field[STAT_REAPED_SYS_TICKS];

	usage->cpu_seconds += (double)(user + sys) * proc_seconds_per_tick();
	usage->sys_seconds += (double)sys * proc_seconds_per_tick();
	for (int i = STAT_MINOR_FAULTS; i <= STAT_REAPED_MAJOR_FAULTS; i++)
		usage->faults += (double)field[i];
	return true;
}

bool usage_with_descendants(struct usage *usage, pid_t pid)
{
	*usage = (struct usage){ 0 };
	if (!add_process(usage, pid))
		return false;

	struct descendants tree = descendants_list(pid);

	for (size_t i = 0; i < tree.processes.count; i++)
		add_process(usage, tree.processes.list[i]);
	descendants_release(&tree);
	return true;
}
