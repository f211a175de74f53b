/* Finds a garbage collector's threads by their names, and its time from theirs. */
#include <math.h>

#include "stalltop/proc/task.h"
#include "stalltop/software/gc.h"

/* With less of a task's time than this, it hardly matters what shared threads did. */
#define NOTABLE_SHARE 0.05

static software_mask with_gc_threads(void)
{
	return software_list_having(software_known(), SOFTWARE_GC_THREADS);
}

bool gc_has_threads(const struct software *software)
{
	return software->named_threads & with_gc_threads();
}

enum gc_role gc_role_of(const struct software *software, const char *thread_name)
{
	const struct software_list *known = software_known();

	if (software->mask & software_list_match(known, SOFTWARE_GC_THREADS, thread_name))
		return GC_ROLE_DEDICATED;
	if (software->mask & software_list_match(known, SOFTWARE_GC_SHARED_THREADS, thread_name))
		return GC_ROLE_SHARED;
	return GC_ROLE_NONE;
}

enum gc_role gc_role_read(const struct software *software, pid_t pid, pid_t tid)
{
	char name[64];

	return task_read(name, sizeof(name), pid, tid, "comm") < 0 ? GC_ROLE_UNREAD
								   : gc_role_of(software, name);
}

struct value gc_thread_seconds(const struct software *software, const struct task_sample *task,
			       const double seconds[GC_ROLE_COUNT])
{
	const software_mask runtimes =
		software->mask & software_list_having(software_known(), SOFTWARE_GC_FUNCTIONS);
	const struct value cpu = task->figures[FIGURE_CPU_SECONDS];
	const struct value sampled = task->figures[FIGURE_EST_GC_SECONDS];
	const bool has_samples = value_known(sampled) || sampled.quality == QUALITY_PENDING;
	const double dedicated = seconds[GC_ROLE_DEDICATED], shared = seconds[GC_ROLE_SHARED];

	if (runtimes & ~(software->named_threads & with_gc_threads()))
		return value_absent(QUALITY_UNSUPPORTED);
	if (!gc_has_threads(software))
		return (struct value){ 0, software->quality };
	if (shared <= NOTABLE_SHARE * cpu.number || (has_samples && shared < dedicated))
		return (struct value){ fmin(dedicated, cpu.number), cpu.quality };
	/* Samples can tell what the shared threads did. Without any, it is taken for collecting. */
	if (has_samples)
		return value_absent(QUALITY_PENDING);
	return (struct value){ fmin(dedicated + shared, cpu.number),
			       quality_worst(cpu.quality, QUALITY_ESTIMATED) };
}
