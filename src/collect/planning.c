#include "planning.h"

#include "stalltop/clock.h"

#define FIRST_CHECK_NS NS_PER_S
#define LAST_CHECK_NS (16 * NS_PER_S)

void planning_adopt(struct planning *planning, const struct plan *plan)
{
	plan_release(planning->plan);
	planning->plan = plan;
	meter_kit_init(&planning->kit, planning->request.machine, plan);
	planning->checked_ns = clock_now_ns();
	planning->check_period_ns = FIRST_CHECK_NS;
}

int planning_init(struct planning *planning, const struct collect_options *options,
		  enum kernel_mode kernel_mode, struct error *err)
{
	*planning = (struct planning){ .request = { .machine = options->machine,
						    .menu = options->menu,
						    .access = &planning->access,
						    .counters = options->counters,
						    .kernel_mode = kernel_mode } };
	perf_access_probe(&planning->access);

	const struct plan *plan = plan_build(&planning->request, err);

	if (!plan)
		return err->code;
	planning_adopt(planning, plan);
	return 0;
}

bool planning_is_due(const struct planning *planning, enum kernel_mode kernel_mode, bool starved)
{
	return kernel_mode != planning->request.kernel_mode ||
	       ((starved || plan_is_cramped(planning->plan)) &&
		clock_now_ns() - planning->checked_ns >= planning->check_period_ns);
}

const struct plan *planning_review(struct planning *planning, enum kernel_mode kernel_mode)
{
	const bool mode_changed = kernel_mode != planning->request.kernel_mode;
	struct error ignored;

	planning->request.kernel_mode = kernel_mode;
	planning->checked_ns = clock_now_ns();
	if (planning->check_period_ns < LAST_CHECK_NS)
		planning->check_period_ns *= 2;
	if (!mode_changed && plan_still_fits(planning->plan, &planning->request))
		return NULL;

	const struct plan *plan = plan_build(&planning->request, &ignored);

	if (mode_changed)
		planning->kernel_mode_refused = !plan;
	return plan;
}

void planning_release(struct planning *planning)
{
	plan_release(planning->plan);
}
