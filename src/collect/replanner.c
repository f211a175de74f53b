/* Planning again when the demand changes, and with backoff while counters are short. */
#include "replanner.h"

#include "stalltop/base/clock.h"

#define FIRST_CHECK_NS NS_PER_S
#define LAST_CHECK_NS (16 * NS_PER_S)

void replanner_adopt(struct replanner *replanner, const struct plan *plan)
{
	plan_release(replanner->plan);
	replanner->plan = plan;
	group_spec_init(&replanner->spec, replanner->request.machine, plan);
	group_spec_init_software(&replanner->software_spec, replanner->request.machine, plan);
	replanner->checked_ns = clock_now_ns();
	replanner->check_period_ns = FIRST_CHECK_NS;
}

int replanner_init(struct replanner *replanner, const struct collect_options *options,
		   const struct demand *demand, struct error *err)
{
	*replanner = (struct replanner){ .request = { .machine = options->machine,
						      .cpu_events = options->cpu_events,
						      .access = &replanner->access,
						      .counters = options->counters,
						      .kernel_mode = demand->kernel_mode,
						      .events = demand->events,
						      .events_may_change = true } };
	perf_access_probe(&replanner->access);

	const struct plan *plan = plan_build(&replanner->request, err);

	if (!plan)
		return err->code;
	replanner_adopt(replanner, plan);
	return 0;
}

bool replanner_is_due(const struct replanner *replanner, const struct demand *demand, bool starved)
{
	return demand->kernel_mode != replanner->request.kernel_mode ||
	       demand->events != replanner->request.events ||
	       ((starved || plan_lacks_counters(replanner->plan)) &&
		clock_now_ns() - replanner->checked_ns >= replanner->check_period_ns);
}

const struct plan *replanner_review(struct replanner *replanner, const struct demand *demand)
{
	const bool mode_changed = demand->kernel_mode != replanner->request.kernel_mode;
	const bool events_changed = demand->events != replanner->request.events;
	struct error ignored;

	replanner->request.kernel_mode = demand->kernel_mode;
	replanner->request.events = demand->events;
	replanner->checked_ns = clock_now_ns();
	if (replanner->check_period_ns < LAST_CHECK_NS)
		replanner->check_period_ns *= 2;
	if (!mode_changed && !events_changed &&
	    plan_still_fits(replanner->plan, &replanner->request))
		return NULL;

	const struct plan *plan = plan_build(&replanner->request, &ignored);

	if (mode_changed)
		replanner->kernel_mode_refused = !plan;
	if (!plan && events_changed) {
		struct plan_request granted = replanner->request;

		granted.kernel_mode = KERNEL_MODE_AUTO;
		plan = plan_build(&granted, &ignored);
	}
	return plan;
}

void replanner_release(struct replanner *replanner)
{
	plan_release(replanner->plan);
}
