#include <stdlib.h>
#include <string.h>

#include "verify_report.h"

#define LABEL_WIDTH 13
#define RATE_WIDTH 9 /* Fits the longest name of a workload. */

static void write_fact(FILE *out, const char *label, const char *text)
{
	fprintf(out, "%-*s%s\n", LABEL_WIDTH, label, text[0] ? text : "unknown");
}

static void write_machine(FILE *out, const struct facts *facts)
{
	const struct machine *machine = &facts->machine;

	write_fact(out, "Version", PACKAGE_STRING);
	write_fact(out, "Kernel", machine->kernel);
	write_fact(out, "CPU", machine->cpu_name);
	write_fact(out, "Microcode", facts->microcode);
	write_fact(out, "Hypervisor", machine->hypervisor[0] ? machine->hypervisor : "none seen");
	write_fact(out, "SMT", machine->smt ? "on" : "off");
	write_fact(out, "Watchdog", facts->access.nmi_watchdog ? "on" : "off");
	write_fact(out, "Counters", counters_name(facts->plan->counters));
	write_fact(out, "Kernel mode", facts->plan->kernel_mode ? "counted" : "not counted");
	write_fact(out, "Sampling",
		   facts->precise_sampling ? facts->precise_sampling : "no PEBS, IBS or Arm SPE");
}

static void write_groups(FILE *out, const struct verification *verification, unsigned core_type)
{
	const struct plan *plan = verification->plan;

	fputs("\nGroups\n", out);
	for (size_t i = 0; i < plan->group_count; i++) {
		const struct group_plan *group = &plan->groups[i];
		char *names;
		size_t length;

		if (group->core_type != core_type)
			continue;

		FILE *list = xopen_memstream(&names, &length);

		for (size_t slot = 0; slot < group->count; slot++)
			fprintf(list, "%s%s", slot ? ", " : "", group->events[slot].name);
		fclose(list);
		fprintf(out, "%-*s ", LABEL_WIDTH - 1,
			group->always_on ? "always on"
					 : model_set_name(verification->model, group->set));
		output_paragraph(out, names, LABEL_WIDTH);
		free(names);
	}
}

static void write_value(FILE *out, const char *lead, struct value value)
{
	if (value_known(value))
		fprintf(out, "%s%.3g", lead, value.number);
	else
		fprintf(out, "%s%s", lead, quality_label(value.quality));
}

static void write_check(FILE *out, const struct check_result *check)
{
	char *text;
	size_t length;
	FILE *line = xopen_memstream(&text, &length);

	fprintf(line, "%s/%s: ", workload_name(check->workload), check->id);
	if (check->skipped_for) {
		fputs(check->skipped_for, line);
	} else if (check->of_verdict) {
		fprintf(line, "verdict is %s; expected one of: %s",
			check->verdict ? check->verdict : "absent", check->expected);
	} else {
		fputs(check->figure, line);
		write_value(line, " is ", check->seen);
		if (strstr(check->expected, "calm"))
			write_value(line, ", calm ", check->calm);
		fprintf(line, "; expected %s", check->expected);
	}
	if (check->outcome == OUTCOME_FAILED)
		fprintf(line, ". %s", check->reason);
	fclose(line);
	fprintf(out, "%-*s", LABEL_WIDTH, outcome_name(check->outcome));
	output_paragraph(out, text, LABEL_WIDTH);
	free(text);
}

static void write_coverage(FILE *out, const struct event_result *result)
{
	char *text;
	size_t length;
	FILE *list = xopen_memstream(&text, &length);

	for (size_t i = 0; i < result->check_count; i++) {
		const struct check_result *check = result->checks[i];

		fprintf(list, "%s%s/%s%s", i ? ", " : "by ", workload_name(check->workload),
			check->id, check->outcome == OUTCOME_FAILED ? " (failed)" : "");
	}
	fclose(list);
	fprintf(out, "%*s", LABEL_WIDTH, "");
	output_paragraph(out, text, LABEL_WIDTH);
	free(text);
}

static void write_event(FILE *out, const struct event_result *result)
{
	char *code = describe_event_code(result->event);

	fprintf(out, "%-*s%s (%s)\n%*s", LABEL_WIDTH, standing_name(result->standing),
		result->event->name, code, RATE_WIDTH, "");
	free(code);
	for (enum workload i = 0; i < WORKLOAD_COUNT; i++) {
		if (value_known(result->per_second[i]))
			fprintf(out, " %*.3f", RATE_WIDTH, result->per_second[i].number / 1e6);
		else
			fprintf(out, " %*s", RATE_WIDTH, "-");
	}
	fputc('\n', out);
	if (result->check_count > 0)
		write_coverage(out, result);
}

static void write_core_type(FILE *out, const struct verify_report *report, unsigned index)
{
	const struct core_type *core = &report->facts->machine.core_types[index];
	const struct core_result *result = &report->verification.cores[index];
	const char *name = report->facts->core_names[index];
	char *identity = describe_core_type(core);

	fprintf(out, "\n%-*s%s, %s, PMU %s\n", LABEL_WIDTH, "Core", name ? name : "not described",
		identity, core->pmu[0] ? core->pmu : "not listed");
	free(identity);
	if (result->check_count == 0)
		return;
	write_groups(out, &report->verification, index);
	fputs("\nChecks, where calm is the same figure for cpubound\n", out);
	for (size_t i = 0; i < result->check_count; i++)
		write_check(out, &result->checks[i]);
	fprintf(out, "\nEvents, in millions a second\n%*s", RATE_WIDTH, "");
	for (enum workload i = 0; i < WORKLOAD_COUNT; i++)
		fprintf(out, " %*s", RATE_WIDTH, workload_name(i));
	fputc('\n', out);
	for (size_t i = 0; i < result->event_count; i++)
		write_event(out, &result->events[i]);
}

void verify_report_write_text(FILE *out, const void *subject)
{
	const struct verify_report *report = subject;

	write_machine(out, report->facts);
	for (unsigned i = 0; i < report->facts->machine.core_type_count; i++)
		write_core_type(out, report, i);
	fprintf(out, "\n%-*s", LABEL_WIDTH,
		verification_passed(&report->verification) ? "PASSED" : "FAILED");
	output_paragraph(out, report->summary, LABEL_WIDTH);
}
