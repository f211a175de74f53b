/* Making a plan with the best kind of counters that works, and saying what prevents better. */
#include <errno.h>
#include <string.h>

#include "packing.h"

/* Debian and Ubuntu deny everything from this level up. Upstream kernels treat it as 2. */
#define PARANOID_DENIES_ALL 3

static enum fallback cause_of_denial(const struct perf_access *access)
{
	const int error = access->user_error;

	if (error == EACCES && access->paranoid >= PARANOID_DENIES_ALL)
		return FALLBACK_PARANOID;
	/* A filter can return any error. Even ENOSYS is its doing if the kernel has the sysctl. */
	if (access->seccomp && (error != ENOSYS || access->paranoid != PARANOID_UNKNOWN))
		return FALLBACK_SECCOMP;
	if (error == EACCES || error == EPERM)
		return FALLBACK_SECURITY_POLICY;
	return FALLBACK_NO_PERF_EVENTS;
}

static void describe_fallback(struct plan *plan, const struct plan_request *request)
{
	const char *host = request->machine->hypervisor[0] ? "VM" : "machine";
	char *out = plan->reason;
	const size_t size = sizeof(plan->reason);

	switch (plan->fallback) {
	case FALLBACK_NONE:
		break;
	case FALLBACK_CHOSEN:
		snprintf(out, size, "chosen with --counters");
		break;
	case FALLBACK_NO_PMU:
		snprintf(out, size, "this %s has no PMU", host);
		break;
	case FALLBACK_PMU_COUNTS_NOTHING:
		snprintf(out, size, "this %s's PMU counts nothing", host);
		break;
	case FALLBACK_PARANOID:
		snprintf(out, size, "perf_event_paranoid is %d", request->access->paranoid);
		break;
	case FALLBACK_SECCOMP:
		snprintf(out, size, "a seccomp filter denies perf");
		break;
	case FALLBACK_SECURITY_POLICY:
		snprintf(out, size, "a security policy denies perf");
		break;
	case FALLBACK_NO_PERF_EVENTS:
		snprintf(out, size, "this kernel has no perf events");
		break;
	}
}

static enum fallback plan_hardware(struct plan *plan, const struct plan_request *request)
{
	for (unsigned i = 0; i < request->machine->core_type_count; i++) {
		struct trials trials;

		trials_begin(&trials, request->machine, i, plan->kernel_mode);

		const enum trial_outcome outcome = pack_cpu_events(plan, &trials, request);

		trials_end(&trials);
		plan->pmu_busy |= outcome == TRIAL_NEVER_RUNS;
		if (outcome == TRIAL_COUNTS || outcome == TRIAL_NEVER_RUNS)
			continue;

		/* Counts from only some core types would be mistaken for totals. */
		plan->group_count = plan->omitted_count = 0;
		if (outcome == TRIAL_DENIED)
			return FALLBACK_SECURITY_POLICY;
		return outcome == TRIAL_REFUSED ? FALLBACK_NO_PMU : FALLBACK_PMU_COUNTS_NOTHING;
	}
	return FALLBACK_NONE;
}

static void choose_counters(struct plan *plan, const struct plan_request *request)
{
	const struct perf_access *access = request->access;

	if (request->counters == COUNTERS_PROC || access->user_error) {
		plan->counters = COUNTERS_PROC;
		plan->fallback = request->counters == COUNTERS_PROC ? FALLBACK_CHOSEN
								    : cause_of_denial(access);
		/* /proc has no way to leave the kernel out. */
		plan->kernel_mode = true;
		return;
	}
	plan->kernel_mode = request->kernel_mode != KERNEL_MODE_EXCLUDED && !access->kernel_error;
	plan->fallback = request->counters == COUNTERS_SOFTWARE ? FALLBACK_CHOSEN
								: plan_hardware(plan, request);
	plan->counters = plan->fallback == FALLBACK_NONE ? COUNTERS_HARDWARE : COUNTERS_SOFTWARE;
}

const struct plan *plan_build(const struct plan_request *request, struct error *err)
{
	struct plan *plan = plan_new();

	choose_counters(plan, request);
	pack_software_events(plan, request);
	describe_fallback(plan, request);

	if (request->counters != COUNTERS_AUTO && request->counters != plan->counters)
		error_set(err, -ENOTSUP, "no %s counters: %s (see stalltop doctor)",
			  counters_name(request->counters), plan->reason);
	else if (request->kernel_mode == KERNEL_MODE_REQUIRED &&
		 request->counters != COUNTERS_PROC && request->access->kernel_error)
		error_set(err, -EACCES,
			  "counting kernel mode is denied: it takes root, CAP_PERFMON or "
			  "perf_event_paranoid 1 (see stalltop doctor)");
	else
		return plan;

	plan_release(plan);
	return NULL;
}

bool plan_lacks_counters(const struct plan *plan)
{
	for (size_t i = 0; i < plan->group_count; i++)
		if (plan->groups[i].set == SET_MAIN && group_is_multiplexed(&plan->groups[i]))
			return true;
	for (size_t i = 0; i < plan->omitted_count; i++)
		if (plan->omitted[i].reason == QUALITY_NOT_SCHEDULED)
			return true;
	return plan->pmu_busy;
}

bool plan_still_fits(const struct plan *plan, const struct plan_request *request)
{
	bool fits = true;

	for (size_t i = 0; fits && i < plan->group_count; i++) {
		const struct group_plan *group = &plan->groups[i];
		struct trials trials;

		if (!group->always_on)
			continue;
		trials_begin(&trials, request->machine, group->core_type, plan->kernel_mode);
		fits = pack_always_on_count(&trials, request) == group->count &&
		       !(plan->pmu_busy && trial_run(&trials, group) == TRIAL_COUNTS);
		trials_end(&trials);
	}
	return fits;
}
