/* Finds the CPUs that a task may run on, and how busy those were. */
#include <math.h>
#include <stdlib.h>

#include "stalltop/base/cpu_list.h"
#include "stalltop/collect/limits.h"
#include "stalltop/proc/io.h"

void idle_watch_read(struct idle_watch *watch)
{
	free(watch->before);
	watch->before = watch->after;
	watch->before_count = watch->after_count;
	watch->before_ns = watch->after_ns;
	watch->after = proc_read_cpus(&watch->after_count, &watch->after_ns);
}

void idle_watch_release(struct idle_watch *watch)
{
	free(watch->before);
	free(watch->after);
	*watch = (struct idle_watch){ 0 };
}

void affinity_add_thread(cpu_set_t *allowed, pid_t tid)
{
	cpu_set_t own;

	if (io_read_affinity(tid, &own))
		CPU_OR(allowed, allowed, &own);
}

/* Idle time is exact, while busy time is sampled by ticks and leaves out what was stolen. */
static struct value busy_share(const struct idle_watch *watch, const cpu_set_t *allowed)
{
	const double seconds = ns_to_seconds(watch->after_ns - watch->before_ns);
	double idle_seconds = 0;
	unsigned count = 0;

	if (watch->after_count == 0)
		return value_absent(QUALITY_DENIED);
	if (watch->before_count != watch->after_count || seconds <= 0)
		return value_absent(QUALITY_PENDING);
	for (size_t i = 0; i < watch->after_count; i++) {
		const struct cpu_ticks *before = &watch->before[i], *after = &watch->after[i];

		if (before->cpu != after->cpu || !CPU_ISSET(after->cpu, allowed))
			continue;
		idle_seconds += fmax((double)after->idle - (double)before->idle, 0) *
				proc_seconds_per_tick();
		count++;
	}
	return count > 0 ? value_measured(fmax(1 - idle_seconds / (count * seconds), 0))
			 : value_absent(QUALITY_UNSUPPORTED);
}

void affinity_set_task(const cpu_set_t *allowed, const struct idle_watch *watch,
		       struct task_sample *task, struct arena *arena)
{
	const unsigned count = (unsigned)CPU_COUNT(allowed);

	if (count == 0)
		return;
	task->figures[FIGURE_ALLOWED_CPUS] = value_measured(count);
	task->figures[FIGURE_ALLOWED_BUSY_SHARE] = busy_share(watch, allowed);
	if (count < io_count_online_cpus())
		task->attributes[ATTRIBUTE_AFFINITY] = cpu_list_format(arena, allowed);
}
