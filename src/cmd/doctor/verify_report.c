/* Builds the report of doctor --verify. It is meant to be pasted into a bug report, so it names no
 * host. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>

#include "doctor.h"

static const char *const outcome_names[] = {
	[OUTCOME_PASSED] = "passed",
	[OUTCOME_FAILED] = "failed",
	[OUTCOME_SKIPPED] = "skipped",
};

static const char *const status_names[] = {
	[EVENT_STATUS_NOT_CHECKED] = "not checked",
	[EVENT_STATUS_VERIFIED] = "verified",
	[EVENT_STATUS_SUSPECT] = "suspect",
	[EVENT_STATUS_MIXED] = "mixed",
};

static void add_fact(struct report *report, const char *key, const char *label, const char *text,
		     const char *if_absent)
{
	struct report *field = report_text(report, key, label, report_nonempty(text));

	if (field->hidden)
		report_show(field, "%s", if_absent);
}

static void add_machine(struct report *report, const struct facts *facts)
{
	const struct machine *machine = &facts->machine;
	const bool kernel_mode = facts->plan->kernel_mode;

	report_show(report_text(report, "version", "Version", PACKAGE_VERSION), PACKAGE_STRING);
	report_text(report, "kernel", "Kernel", machine->kernel);
	add_fact(report, "cpu", "CPU", machine->cpu_name, "unknown");
	add_fact(report, "microcode", "Microcode", facts->microcode, "unknown");
	add_fact(report, "hypervisor", "Hypervisor", machine->hypervisor, "none seen");
	report_flag(report, "smt", "SMT", machine->smt);
	report_flag(report, "nmi_watchdog", "Watchdog", facts->access.nmi_watchdog);
	report_text(report, "counters", "Counters", counters_name(facts->plan->counters));
	report_show(report_flag(report, "kernel_mode", "Kernel mode", kernel_mode), "%s",
		    kernel_mode ? "counted" : "not counted");
	add_fact(report, "precise_sampling", "Sampling", facts->precise_sampling,
		 "no PEBS, IBS or Arm SPE");
}

static void add_groups(struct report *array, const struct facts *facts, unsigned core_type)
{
	for (size_t i = 0; i < facts->plan->group_count; i++) {
		const struct group_plan *group = &facts->plan->groups[i];
		const char *set = metrics_set_name(facts->metrics, group->set);

		if (group->core_type != core_type)
			continue;

		struct report *line =
			report_line(array, REPORT_ITEM, group->always_on ? "always on" : set);

		report_text(line, "set", NULL, set);
		report_flag(line, "always_on", NULL, group->always_on);

		struct report *events = report_array(line, "events");

		for (size_t slot = 0; slot < group->count; slot++)
			report_text(events, REPORT_ITEM, ", ", group->events[slot].name);
	}
}

static const char *check_name(const struct check_result *check, struct arena *arena)
{
	return arena_printf(arena, "%s/%s", workload_name(check->workload), check->expectation->id);
}

static void add_observed(struct report *line, const char *key, const char *separator,
			 struct value value)
{
	struct report *number = report_number(line, key, separator, report_unmarked(value), 0, "");

	if (value_known(value))
		report_show(number, "%.3g", value.number);
	else
		report_show(number, "%s", quality_label(value.quality));
}

static void add_check(struct report *array, const struct check_result *check)
{
	const struct expectation *expectation = check->expectation;
	const bool of_verdict = !expectation->condition;
	struct report *line = report_line(array, REPORT_ITEM, outcome_names[check->outcome]);

	report_text(line, "id", "", check_name(check, line->arena));
	report_text(line, "status", NULL, outcome_names[check->outcome]);
	report_text(line, "skipped_for", ": ", check->skipped_for);

	struct report *result = report_object(line, NULL);

	result->hidden = check->skipped_for != NULL;
	report_text(result, "figure", ": ", of_verdict ? "verdict" : expectation->figure_text);
	if (of_verdict) {
		add_fact(result, "seen", " is ", check->verdict, "absent");
	} else {
		add_observed(result, "seen", " is ", check->seen);
		add_observed(result, "calm",
			     strstr(expectation->expected_text, "calm") ? ", calm " : NULL,
			     check->baseline);
		report_text(result, "quality", NULL, quality_name(check->seen.quality));
	}
	report_text(result, "expected", of_verdict ? "; expected one of: " : "; expected ",
		    expectation->expected_text);
	report_text(line, "reason", check->outcome == OUTCOME_FAILED ? ". " : NULL,
		    expectation->reason);
}

static const char *describe_code(const struct event *event, struct arena *arena)
{
	const char *type = event->type == PERF_TYPE_HW_CACHE ? "cache" : "generic";

	if (event->type == PERF_TYPE_RAW)
		type = "raw";
	if (event->config1)
		return arena_printf(arena, "%s 0x%" PRIx64 " config1=0x%" PRIx64, type,
				    event->config, event->config1);
	return arena_printf(arena, "%s 0x%" PRIx64, type, event->config);
}

static void add_rates(struct report *row, const struct event_result *result)
{
	report_text(row, NULL, "", "   "); /* Indents the numbers. */
	for (enum workload i = 0; i < WORKLOAD_COUNT; i++) {
		const struct value rate = result->per_second[i];
		struct report *cell =
			report_number(row, workload_name(i), workload_name(i), rate, 0, "");

		if (value_known(rate))
			report_show(cell, "%.3f", rate.number / 1e6);
	}
}

static void add_event(struct report *object, const struct event_result *result)
{
	struct report *line = report_line(object, NULL, status_names[result->status]);

	report_text(line, "name", "", result->event->name);
	report_text(line, "code", " (", describe_code(result->event, line->arena));
	report_words(line, "", ")");
	report_text(line, "status", NULL, status_names[result->status]);
	add_rates(report_row(object, "per_second"), result);

	struct report *checks = report_array(report_line(object, NULL, REPORT_CONTINUED), "checks");

	for (size_t i = 0; i < result->check_count; i++) {
		const char *name = check_name(result->checks[i], checks->arena);

		report_show(report_text(checks, REPORT_ITEM, ", ", name), "%s%s%s", i ? "" : "by ",
			    name, result->checks[i]->outcome == OUTCOME_FAILED ? " (failed)" : "");
	}
}

static const char *describe_core_type(const struct core_type *core, struct arena *arena)
{
	if (core->vendor == VENDOR_ARM)
		return arena_printf(arena, "implementer %#x part %#x r%up%u", core->implementer,
				    core->part, core->variant, core->revision);
	return arena_printf(arena, "family %#x model %#x stepping %u", core->family, core->model,
			    core->stepping);
}

static void add_core_type(struct report *section, const struct facts *facts, unsigned index,
			  const struct core_result *result)
{
	const struct core_type *core = &facts->machine.core_types[index];
	struct report *line = report_line(section, NULL, "Core");
	struct report *groups = report_array(report_section(section, NULL, "Groups"), "groups");
	struct report *checks = report_array(
		report_section(section, NULL, "Checks, where calm is the same figure for cpubound"),
		"checks");
	struct report *events = report_table(
		report_section(section, NULL, "Events, in millions a second"), "events");

	add_fact(line, "name", "", facts->core_names[index], "not described");
	report_text(line, "identity", ", ", describe_core_type(core, line->arena));
	add_fact(line, "pmu", ", PMU ", core->pmu, "not listed");
	groups->hidden = result->check_count == 0;
	add_groups(groups, facts, index);
	for (size_t i = 0; i < result->check_count; i++)
		add_check(checks, &result->checks[i]);
	for (size_t i = 0; i < result->event_count; i++)
		add_event(report_object(events, REPORT_ITEM), &result->events[i]);
}

struct report *verify_report(const struct facts *facts, const struct verification *verification)
{
	const bool passed = verification->passed;
	struct report *report = report_new();

	report_flag(report, "passed", NULL, passed);
	add_machine(report, facts);

	struct report *core_types = report_array(report, "core_types");

	for (unsigned i = 0; i < facts->machine.core_type_count; i++)
		add_core_type(report_section(core_types, REPORT_ITEM, NULL), facts, i,
			      &verification->cores[i]);
	report_text(report_section(report, NULL, NULL), "summary", passed ? "PASSED" : "FAILED",
		    verification_summary(verification, report->arena));
	return report;
}
