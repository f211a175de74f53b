/* Moving the counters between tasks and CPUs as the plan, the engine and the demand change. */
#include "counter_placement.h"

#include <errno.h>
#include <unistd.h>

#include "attach.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/open_file.h"

/* An event takes 1.7 KiB of kernel memory, so this many take 54 MiB. */
#define MAX_DESCRIPTORS 32768
/* libproc2 reports no processes, and no error, when it cannot open their files. */
#define RESERVED_DESCRIPTORS 64
#define MAX_DRILLDOWN_DESCRIPTORS 2048

static size_t descriptor_budget(void)
{
	const size_t raised = file_raise_limit(MAX_DESCRIPTORS);
	const size_t limit = raised < MAX_DESCRIPTORS ? raised : MAX_DESCRIPTORS;
	const size_t half = limit / 2;

	return limit - (half < RESERVED_DESCRIPTORS ? half : RESERVED_DESCRIPTORS);
}

static void stop_bpf(struct counter_placement *placement)
{
	bpf_engine_close(placement->bpf);
	placement->bpf = NULL;
	cpu_counters_close(&placement->percpu);
}

static int start_bpf(struct counter_placement *placement, struct error *err)
{
	const struct plan *plan = placement->replanner->plan;

	if (plan->counters == COUNTERS_PROC)
		return error_set(err, -ENOTSUP, "it has no counters to read: %s", plan->reason);
	placement->bpf = bpf_engine_open(&placement->percpu, placement->launched, err);
	if (!placement->bpf)
		return err->code;
	cpu_counters_open(&placement->percpu, &placement->replanner->spec);

	const enum quality refusal = placement->percpu.refusal;

	if (refusal == QUALITY_MEASURED)
		return 0;
	stop_bpf(placement);
	return error_set(err, -EACCES, "the CPUs' counters cannot be opened: %s",
			 quality_label(refusal));
}

int collect_try_bpf(struct error *err)
{
	struct bpf_engine *bpf = bpf_engine_open(NULL, 0, err);
	const int result = bpf ? 0 : err->code;

	bpf_engine_close(bpf);
	return result;
}

int counter_placement_init(struct counter_placement *placement,
			   const struct collect_options *options, struct replanner *replanner,
			   struct error *err)
{
	*placement = (struct counter_placement){
		.replanner = replanner,
		.engine = options->engine,
		.keeps_idle = options->keeps_idle,
		.launched = options->launched,
		.descriptors = descriptor_budget(),
	};
	if (options->engine == ENGINE_BPF && start_bpf(placement, err) < 0)
		return error_prefix(err, "no BPF engine");
	return 0;
}

void counter_placement_release(struct counter_placement *placement)
{
	stop_bpf(placement);
	bpf_counts_clear(&placement->bpf_counts);
	drilldowns_free(&placement->drilldowns);
}

void counter_placement_end_interval(struct counter_placement *placement,
				    const struct demand *demand)
{
	bpf_counts_clear(&placement->bpf_counts);
	placement->bpf_counts.interval_ns = clock_now_ns() - placement->ended_ns;
	placement->ended_ns += placement->bpf_counts.interval_ns;
	if (placement->bpf)
		bpf_engine_end_interval(placement->bpf, demand->threads, &placement->bpf_counts);
	cpu_counters_enable(&placement->percpu, 0);
	drilldowns_end(&placement->drilldowns);

	/* Only a read shows that a CPU went offline and came back. The CPUs view reads anyway. */
	if (!demand->cpus)
		cpu_counters_check(&placement->percpu);
}

static void detach_tasks(struct counter_placement *placement, struct process_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		process_detach(table->processes[i]);
	drilldowns_free(&placement->drilldowns);
}

/* Returns whether the plan has changed. */
static bool replan(struct counter_placement *placement, struct process_table *table,
		   const struct demand *demand)
{
	struct process *self = process_table_find(table, getpid());

	/* The planner tries groups on this thread, and these would compete with them. */
	cpu_counters_close(&placement->percpu);
	if (self)
		process_detach(self);

	const struct plan *plan = replanner_review(placement->replanner, demand);

	if (!plan)
		return false;
	detach_tasks(placement, table);
	replanner_adopt(placement->replanner, plan);
	return true;
}

static void choose_engine(struct counter_placement *placement, const struct demand *demand,
			  const struct machine_load *load)
{
	/* BPF slows every context switch, which is too much for watching a few named processes. */
	const bool bpf = engine_selector_advance(&placement->selector, load) &&
			 demand->filter.pid_count == 0;
	struct error ignored;

	if (!bpf && placement->bpf)
		stop_bpf(placement);
	if (bpf && !placement->bpf) {
		cpu_counters_close(&placement->percpu);
		if (start_bpf(placement, &ignored) < 0)
			placement->engine = ENGINE_TASK;
	}
}

static size_t drilldown_descriptors(const struct counter_placement *placement)
{
	const size_t share =
		multiplexer_is_needed(placement->replanner->plan) ? placement->descriptors / 4 : 0;

	return share < MAX_DRILLDOWN_DESCRIPTORS ? share : MAX_DRILLDOWN_DESCRIPTORS;
}

void counter_placement_adjust(struct counter_placement *placement, struct process_table *table,
			      const struct demand *demand, const struct machine_load *load,
			      bool starved, uint64_t now_ns)
{
	const struct replanner *replanner = placement->replanner;
	const bool was_on_cpus = placement->on_cpus;
	const bool replanned =
		replanner_is_due(replanner, demand, starved) && replan(placement, table, demand);

	if (placement->engine == ENGINE_AUTO)
		choose_engine(placement, demand, load);
	if (placement->bpf || (demand->cpus && replanner->plan->group_count > 0))
		cpu_counters_open(&placement->percpu, &replanner->spec);
	else
		cpu_counters_close(&placement->percpu);
	cpu_counters_count_software(&placement->percpu, &replanner->software_spec, demand->cpus);
	placement->on_cpus =
		placement->percpu.count > 0 && placement->percpu.refusal != QUALITY_DENIED;

	if (placement->on_cpus != was_on_cpus)
		detach_tasks(placement, table);
	if (placement->bpf)
		bpf_engine_resume(placement->bpf, demand->threads, replanned);

	const struct attach_policy policy = {
		.spec = placement->on_cpus ? &replanner->software_spec : &replanner->spec,
		.descriptors = placement->descriptors - drilldown_descriptors(placement),
		.can_inherit = replanner->access.inherit_thread,
		.keeps_idle = placement->keeps_idle,
		.now_ns = now_ns,
		.interval_ns = now_ns - placement->adjusted_ns,
	};

	if (!placement->on_cpus || placement->bpf)
		attach_rebalance(table, demand, &policy);
	placement->adjusted_ns = now_ns;
}

void counter_placement_drill_down(struct counter_placement *placement, struct process_table *table,
				  const struct demand *demand)
{
	const struct group_spec *spec = &placement->replanner->spec;
	set_mask sets = demand->sets | 1U << SET_MAIN;

	if (!placement->on_cpus) {
		attach_high_switch_rate(table, spec);
		drilldowns_begin(&placement->drilldowns, table, demand, spec,
				 drilldown_descriptors(placement));
		return;
	}
	for (size_t i = 0; i < demand->focus_count; i++)
		sets |= demand->focus[i].sets;
	cpu_counters_prepare(&placement->percpu, sets, placement->descriptors / 2);
	if (placement->bpf)
		bpf_engine_read_sets(placement->bpf, sets);
	cpu_counters_enable(&placement->percpu, sets);
}
