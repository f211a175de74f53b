/* Reads the CPU clocks of the watched tasks every 100 ms, and keeps the highest rate of each. */
#include "bursts.h"
#include "stalltop/proc/io.h"
#include "stalltop/proc/task.h"

#include <math.h>
#include <stdlib.h>

#define MAX_WATCHED 128
#define WATCHED_WITHIN_NS (30 * NS_PER_S)

struct burst {
	struct task_id task;
	clockid_t clock;
	uint64_t weight;
	uint64_t cpu_ns, read_ns;
	struct value peak_cpus;
};

/* Another process's threads have no clock that can be read from outside. */
static uint64_t read_cpu_ns(const struct burst *burst)
{
	struct schedstat stat;

	if (burst->task.tid)
		task_read_schedstat(&stat, burst->task.pid, burst->task.tid);
	else
		io_read_cpu_clock(burst->clock, &stat.cpu_ns);
	return stat.cpu_ns;
}

static void offer(struct bursts *bursts, const struct demand *demand,
		  const struct task_sample *task, uint64_t ran_ns, bool ran_lately)
{
	const bool inspected = task_id_compare(&task->id, &demand->inspected) == 0;
	const bool shown = demand->figures & figure_bit(FIGURE_PEAK_CPUS);
	struct burst burst = {
		.task = task->id,
		.weight = inspected ? UINT64_MAX : ran_ns,
		.peak_cpus = value_absent(QUALITY_PENDING),
	};

	if ((inspected || (shown && ran_lately && task_filter_matches(&demand->filter, task))) &&
	    io_find_cpu_clock(task->id.pid, &burst.clock))
		*ARRAY_PUSH(bursts->list, bursts->count) = burst;
}

static int by_weight(const void *a, const void *b)
{
	const struct burst *first = a, *second = b;

	return (first->weight < second->weight) - (first->weight > second->weight);
}

void bursts_begin(struct bursts *bursts, const struct process_table *table,
		  const struct demand *demand, uint64_t now_ns)
{
	const uint64_t lately_ns = now_ns > WATCHED_WITHIN_NS ? now_ns - WATCHED_WITHIN_NS : 0;

	bursts_free(bursts);
	if (!(demand->figures & figure_bit(FIGURE_PEAK_CPUS)) && !demand->inspected.pid)
		return;

	for (size_t i = 0; i < table->count; i++) {
		const struct process *process = table->processes[i];

		if (!demand->threads)
			offer(bursts, demand, &process->identity, process_ran_ns(process),
			      process->last_ran_ns > lately_ns);
		for (size_t t = 0; demand->threads && t < process->threads.count; t++) {
			const struct thread *thread = &process->threads.list[t];
			const struct task_sample task = process_thread_identity(process, thread);

			offer(bursts, demand, &task, thread_ran_ns(thread),
			      thread->last_ran_ns > lately_ns);
		}
	}
	if (bursts->count > MAX_WATCHED) {
		qsort(bursts->list, bursts->count, sizeof(*bursts->list), by_weight);
		bursts->count = MAX_WATCHED;
	}
	bursts_tick(bursts);
}

void bursts_tick(struct bursts *bursts)
{
	for (size_t i = 0; i < bursts->count; i++) {
		struct burst *burst = &bursts->list[i];
		const uint64_t cpu_ns = read_cpu_ns(burst), now_ns = clock_now_ns();
		const uint64_t span_ns = now_ns - burst->read_ns;

		/* In a shorter span, the tick by which the clock lags would look like a burst. */
		if (burst->cpu_ns > 0 && cpu_ns >= burst->cpu_ns && span_ns > BURST_TICK_NS * 3 / 4)
			burst->peak_cpus = value_measured(
				fmax(burst->peak_cpus.number,
				     (double)(cpu_ns - burst->cpu_ns) / (double)span_ns));
		burst->cpu_ns = cpu_ns;
		burst->read_ns = now_ns;
	}
}

struct value bursts_peak(const struct bursts *bursts, const struct task_sample *task)
{
	for (size_t i = 0; i < bursts->count; i++) {
		struct value peak = bursts->list[i].peak_cpus;

		if (task_id_compare(&bursts->list[i].task, &task->id) != 0)
			continue;
		peak.number = fmin(peak.number, task->id.tid ? 1 : task->threads);
		return peak;
	}
	return value_absent(QUALITY_PENDING);
}

void bursts_free(struct bursts *bursts)
{
	free(bursts->list);
	*bursts = (struct bursts){ 0 };
}
