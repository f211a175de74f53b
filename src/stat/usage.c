#include "usage.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "../collect/scanner.h"
#include "stalltop/clock.h"
#include "stalltop/family.h"
#include "stalltop/file.h"

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
	FIRST_NUMBER = 4,
	FIRST_FAULTS = 10,
	USER_TICKS = 14,
	SYS_TICKS = 15,
	REAPED_SYS_TICKS = 17,
};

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
	char text[1024] = "";

	file_read(text, sizeof(text), "/proc/%d/stat", pid);

	char *cursor = strrchr(text, ')');

	if (!cursor || strlen(cursor) < sizeof(") R"))
		return false;
	cursor += strlen(") R");
	for (int field = FIRST_NUMBER; field <= REAPED_SYS_TICKS; field++) {
		const double number = (double)strtoll(cursor, &cursor, 10);

		if (field >= USER_TICKS)
			usage->cpu_seconds += number * seconds_per_tick();
		else if (field >= FIRST_FAULTS)
			usage->faults += number;
		if (field == SYS_TICKS || field == REAPED_SYS_TICKS)
			usage->sys_seconds += number * seconds_per_tick();
	}
	return true;
}

bool usage_of_family(struct usage *usage, pid_t pid)
{
	*usage = (struct usage){ 0 };
	if (!add_process(usage, pid))
		return false;

	struct family family = family_list(pid);

	for (size_t i = 0; i < family.descendants.count; i++)
		add_process(usage, family.descendants.list[i]);
	family_release(&family);
	return true;
}

bool usage_of_thread(pid_t pid, double *cpu_seconds, double *runq_seconds)
{
	char text[96];
	char *cursor = text;

	if (file_read(text, sizeof(text), "/proc/%d/schedstat", pid) <= 0)
		return false;
	*cpu_seconds = ns_to_seconds(strtoull(cursor, &cursor, 10));
	*runq_seconds = ns_to_seconds(strtoull(cursor, &cursor, 10));
	return true;
}
