#include "counter_placement.h"

#include <errno.h>
#include <unistd.h>

#include "attach.h"
#include "stalltop/base/clock.h"
#include "stalltop/proc/file.h"

/* An event takes 1.7 KiB of kernel memory, so this many take 54 MiB. */
#define MAX_DESCRIPTORS 32768
/* libproc2 reports no processes, and no error, when it cannot open their files. */
#define RESERVED_DESCRIPTORS 64
#define MAX_CLOSEUP_DESCRIPTORS 2048

static size_t descriptor_budget(void)
{
	const size_t raised = file_raise_limit(MAX_DESCRIPTORS);
	const size_t limit = raised < MAX_DESCRIPTORS ? raised : MAX_DESCRIPTORS;
	const size_t half = limit / 2;

	return limit - (half < RESERVED_DESCRIPTORS ? half : RESERVED_DESCRIPTORS);
}

static void stop_bpf(struct counting *counting, const struct plan *plan)
{
	tracer_close(counting->tracer);
	counting->tracer = NULL;
	percpu_close(&counting->percpu, plan);
}

static int start_bpf(struct counting *counting, const struct planning *planning, struct error *err)
{
	const struct plan *plan = planning->plan;

	if (plan->counters == COUNTERS_PROC)
		return error_set(err, -ENOTSUP, "it has no counters to read: %s", plan->reason);
	counting->tracer = tracer_open(counting->launched, err);
	if (!counting->tracer)
		return err->code;
	percpu_open(&counting->percpu, &planning->kit);

	const enum quality refusal = counting->percpu.refusal;

	if (refusal == QUALITY_MEASURED)
		return 0;
	stop_bpf(counting, plan);
	return error_set(err, -EACCES, "the CPUs' counters cannot be opened: %s",
			 quality_label(refusal));
}

int collect_try_bpf(struct error *err)
{
	struct tracer *tracer = tracer_open(0, err);
	const int result = tracer ? 0 : err->code;

	tracer_close(tracer);
	return result;
}

int counting_init(struct counting *counting, const struct collect_options *options,
		  const struct planning *planning, struct error *err)
{
	*counting = (struct counting){
		.wanted = options->engine,
		.keeps_idle = options->keeps_idle,
		.launched = options->launched,
		.descriptors = descriptor_budget(),
	};
	if (options->engine == ENGINE_BPF && start_bpf(counting, planning, err) < 0)
		return error_prefix(err, "no BPF engine");
	return 0;
}

void counting_release(struct counting *counting, const struct plan *plan)
{
	stop_bpf(counting, plan);
	ledger_clear(&counting->ledger);
	closeups_free(&counting->closeups);
}

void counting_end_interval(struct counting *counting, const struct plan *plan,
			   const struct demand *demand)
{
	ledger_clear(&counting->ledger);
	counting->ledger.interval_ns = clock_now_ns() - counting->ended_ns;
	counting->ended_ns += counting->ledger.interval_ns;
	if (counting->tracer)
		tracer_turn(counting->tracer, &counting->percpu, plan, demand->threads,
			    &counting->ledger);
	percpu_rotate(&counting->percpu, plan, 0);
	closeups_end(&counting->closeups);

	/* Otherwise nothing would notice that a CPU had gone offline and come back. */
	for (size_t cpu = 0; !demand->cpus && cpu < counting->percpu.count; cpu++)
		percpu_read(&counting->percpu, plan, cpu, NULL);
}

void counting_choose(struct counting *counting, const struct planning *planning,
		     const struct demand *demand, const struct workload *workload)
{
	struct error ignored;

	if (counting->wanted != ENGINE_AUTO || counting->bpf_failed)
		return;

	/* To watch a few named processes, there is no need to tax all the others. */
	const bool bpf =
		choice_advance(&counting->choice, workload) && demand->filter.pid_count == 0;

	if (!bpf && counting->tracer)
		stop_bpf(counting, planning->plan);
	if (bpf && !counting->tracer) {
		percpu_close(&counting->percpu, planning->plan);
		counting->bpf_failed = start_bpf(counting, planning, &ignored) < 0;
	}
}

static size_t closeup_descriptors(const struct counting *counting, const struct planning *planning)
{
	const bool needed = planning->kit.first_software > planning->kit.group_count;
	const size_t share = needed ? counting->descriptors / 4 : 0;

	return share < MAX_CLOSEUP_DESCRIPTORS ? share : MAX_CLOSEUP_DESCRIPTORS;
}

static void detach_tasks(struct counting *counting, struct census *census)
{
	for (size_t i = 0; i < census->count; i++)
		process_detach(census->processes[i]);
	closeups_free(&counting->closeups);
}

void counting_place(struct counting *counting, struct census *census,
		    const struct planning *planning, const struct demand *demand)
{
	const bool was_on_cpus = counting->on_cpus;

	if (counting->tracer || (demand->cpus && planning->plan->group_count > 0))
		percpu_open(&counting->percpu, &planning->kit);
	else
		percpu_close(&counting->percpu, planning->plan);
	percpu_count_software(&counting->percpu, &planning->kit, demand->cpus);
	counting->on_cpus =
		counting->percpu.count > 0 && counting->percpu.refusal != QUALITY_DENIED;

	if (counting->on_cpus != was_on_cpus)
		detach_tasks(counting, census);
	if (counting->tracer)
		tracer_keep_up(counting->tracer, &counting->percpu, planning->plan,
			       demand->threads);
	if (!counting->on_cpus || counting->tracer)
		attach_rebalance(
			census, demand,
			&(struct attach_policy){
				.kit = counting->on_cpus ? &planning->software_kit : &planning->kit,
				.descriptors = counting->descriptors -
					       closeup_descriptors(counting, planning),
				.can_inherit = planning->access.inherit_thread,
				.keeps_idle = counting->keeps_idle,
			});
}

void counting_look_closer(struct counting *counting, struct census *census,
			  const struct planning *planning, const struct demand *demand)
{
	set_mask sets = demand->sets | 1U << SET_MAIN;

	if (!counting->on_cpus) {
		attach_spared(census, &planning->kit);
		closeups_begin(&counting->closeups, census, demand, &planning->kit,
			       closeup_descriptors(counting, planning));
		return;
	}
	for (size_t i = 0; i < demand->focus_count; i++)
		sets |= demand->focus[i].sets;
	percpu_prepare(&counting->percpu, &planning->kit, sets, counting->descriptors / 2);
	if (counting->tracer)
		tracer_order(counting->tracer, &counting->percpu, planning->plan, sets);
	percpu_rotate(&counting->percpu, planning->plan, sets);
}

void counting_stand_back(struct counting *counting, struct census *census, const struct plan *plan,
			 bool all)
{
	struct process *self = census_find(census, getpid());

	percpu_close(&counting->percpu, plan);
	if (all)
		detach_tasks(counting, census);
	else if (self)
		process_detach(self);
	if (all && counting->tracer)
		tracer_discard(counting->tracer);
}
