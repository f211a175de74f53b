#include "replanner.h"

#include "stalltop/base/clock.h"

#define FIRST_CHECK_NS NS_PER_S
#define LAST_CHECK_NS (16 * NS_PER_S)

void planning_adopt(struct planning *planning, const struct plan *plan)
{
	plan_release(planning->plan);
	planning->plan = plan;
	meter_kit_init(&planning->kit, planning->request.machine, plan);
	meter_kit_init_software(&planning->software_kit, planning->request.machine, plan);
	planning->checked_ns = clock_now_ns();
	planning->check_period_ns = FIRST_CHECK_NS;
}

int planning_init(struct planning *planning, const struct collect_options *options,
		  const struct demand *demand, struct error *err)
{
	*planning = (struct planning){ .request = { .machine = options->machine,
						    .menu = options->menu,
						    .access = &planning->access,
						    .counters = options->counters,
						    .kernel_mode = demand->kernel_mode,
						    .events = demand->events,
						    .events_may_change = true } };
	perf_access_probe(&planning->access);

	const struct plan *plan = plan_build(&planning->request, err);

	if (!plan)
		return err->code;
	planning_adopt(planning, plan);
	return 0;
}

bool planning_is_due(const struct planning *planning, const struct demand *demand, bool starved)
{
	return demand->kernel_mode != planning->request.kernel_mode ||
	       demand->events != planning->request.events ||
	       ((starved || plan_is_cramped(planning->plan)) &&
		clock_now_ns() - planning->checked_ns >= planning->check_period_ns);
}

const struct plan *planning_review(struct planning *planning, const struct demand *demand)
{
	const bool mode_changed = demand->kernel_mode != planning->request.kernel_mode;
	const bool events_changed = demand->events != planning->request.events;
	struct error ignored;

	planning->request.kernel_mode = demand->kernel_mode;
	planning->request.events = demand->events;
	planning->checked_ns = clock_now_ns();
	if (planning->check_period_ns < LAST_CHECK_NS)
		planning->check_period_ns *= 2;
	if (!mode_changed && !events_changed && plan_still_fits(planning->plan, &planning->request))
		return NULL;

	const struct plan *plan = plan_build(&planning->request, &ignored);

	if (mode_changed)
		planning->kernel_mode_refused = !plan;
	if (!plan && events_changed) {
		struct plan_request granted = planning->request;

		granted.kernel_mode = KERNEL_MODE_AUTO;
		plan = plan_build(&granted, &ignored);
	}
	return plan;
}

void planning_release(struct planning *planning)
{
	plan_release(planning->plan);
}
