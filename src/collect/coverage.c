/* Reads a task's counters, and holds their enabled time against its CPU clock. */
#include "coverage.h"

#include <stdlib.h>

/* perf's clock sees as little as half of a task that only wakes and sleeps. Far less than that
 * means lost counters: the kernel takes them away when a program gains privileges. */
#define LOST_BELOW 0.25
#define MISSING_THREAD_BELOW 0.9

static struct coverage coverage_new(void)
{
	const struct value none = value_absent(QUALITY_UNSUPPORTED);

	return (struct coverage){ .faults = none, .switches = none, .migrations = none };
}

static bool falls_short(uint64_t counted_ns, uint64_t ran_ns, double least)
{
	return ran_ns != DELTA_UNKNOWN && ran_ns > JUDGEABLE_NS &&
	       (double)counted_ns < least * (double)ran_ns;
}

/* Counters that were opened well into the interval, as after loading BPF, missed its start. */
static uint64_t since_opening(const struct attachment *attachment, uint64_t ran_ns, uint64_t now_ns)
{
	if (attachment->opened_ns <= attachment->reviewed_ns)
		return ran_ns;
	return (uint64_t)((double)ran_ns * (double)(now_ns - attachment->opened_ns) /
			  (double)(now_ns - attachment->reviewed_ns));
}

static void add_attachment(struct coverage *coverage, struct attachment *attachment,
			   uint64_t ran_ns, uint64_t now_ns)
{
	const uint64_t before_ns = coverage->readings.enabled_ns;

	coverage->high_switch_rate |= attachment->high_switch_rate;
	if (!attachment->counters) {
		coverage->refusal = quality_worst(coverage->refusal, attachment->refusal);
		return;
	}
	if (ran_ns == 0)
		return;
	if (attachment->high_switch_rate && ran_ns != DELTA_UNKNOWN)
		ran_ns = since_opening(attachment, ran_ns, now_ns);

	const bool works = task_counters_read(attachment->counters, &coverage->readings);
	const uint64_t enabled_ns = coverage->readings.enabled_ns - before_ns;
	const bool lost = falls_short(enabled_ns, ran_ns,
				      task_counters_may_miss_threads(attachment->counters)
					      ? MISSING_THREAD_BELOW
					      : LOST_BELOW);
	const uint64_t covered_ns = !works || lost || ran_ns == DELTA_UNKNOWN ? enabled_ns : ran_ns;
	const uint64_t open_ns = since_opening(attachment, covered_ns, now_ns);

	coverage->covered_ns += covered_ns;
	coverage->software_ns += open_ns > enabled_ns ? open_ns : enabled_ns;
	coverage->complete = works && !lost && !attachment->high_switch_rate;
	if (!works || lost)
		task_counters_close(&attachment->counters);
}

static void take_software_figures(struct coverage *coverage, const struct plan *plan)
{
	const struct reading sum = readings_sum(&coverage->readings, plan->group_count);

	coverage->faults = value_measured((double)sum.counts[SOFTWARE_FAULTS]);
	coverage->switches = value_measured((double)sum.counts[SOFTWARE_SWITCHES]);
	coverage->migrations = value_measured((double)sum.counts[SOFTWARE_MIGRATIONS]);
}

uint64_t coverage_span_ns(const struct process *process, const struct thread *thread)
{
	if (!thread || process->ran_ns == DELTA_UNKNOWN)
		return process->ran_ns;
	return thread->gone ? DELTA_UNKNOWN : thread->cpu_ns.delta;
}

struct coverage coverage_read(struct process *process, struct thread *thread,
			      const struct group_spec *spec, uint64_t now_ns)
{
	struct coverage coverage = coverage_new();
	const bool by_threads = !thread && !process->attachment.counters;

	add_attachment(&coverage, thread ? &thread->attachment : &process->attachment,
		       coverage_span_ns(process, thread), now_ns);
	for (size_t i = 0; by_threads && process->ran_ns > 0 && i < process->threads.count; i++) {
		struct thread *part = &process->threads.list[i];

		add_attachment(&coverage, &part->attachment, coverage_span_ns(process, part),
			       now_ns);
	}
	coverage.complete &= !by_threads || process->threads.count == 1;
	if (coverage.complete && group_spec_has_figures(spec))
		take_software_figures(&coverage, spec->plan);
	return coverage;
}

struct coverage coverage_from_bpf(struct bpf_task *bpf_task, uint64_t ran_ns)
{
	struct coverage coverage = coverage_new();

	if (!bpf_task || bpf_task->claimed)
		return coverage;
	bpf_task->claimed = true;
	coverage.readings = bpf_task->readings;
	bpf_task->readings = (struct readings){ 0 };

	/* It falls short if the BPF program was loaded within the interval, or its map was full. */
	coverage.complete = !falls_short(bpf_task->totals.cpu_ns, ran_ns, MISSING_THREAD_BELOW);
	coverage.covered_ns =
		coverage.complete && ran_ns != DELTA_UNKNOWN ? ran_ns : bpf_task->totals.cpu_ns;
	if (coverage.complete) {
		coverage.faults = value_measured((double)bpf_task->totals.faults);
		coverage.switches = value_measured((double)bpf_task->totals.switches);
	}
	return coverage;
}

void coverage_add_software(struct coverage *coverage, struct coverage software)
{
	readings_add_all(&coverage->readings, &software.readings);
	coverage->software_ns = software.software_ns;
	free(software.readings.list);
}

void coverage_time_software(struct coverage *coverage, const struct plan *plan, uint64_t ran_ns)
{
	for (size_t i = 0; i < coverage->readings.count; i++) {
		struct reading *reading = &coverage->readings.list[i];

		if (reading->group < plan->group_count && plan->groups[reading->group].software) {
			reading->running_ns = coverage->software_ns;
			reading->enabled_ns =
				ran_ns > coverage->software_ns ? ran_ns : coverage->software_ns;
		}
	}
}
