/* stalltop doctor: gathers the facts, has them judged, and prints the findings. */
#include <json.h>
#include <stdlib.h>

#include "checks.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/complain.h"
#include "stalltop/cli/sink.h"
#include "verify_report.h"

#define STATUS_WIDTH 9
#define DETAIL_INDENT 23
#define FIX_INDENT (STATUS_WIDTH + 5)

struct report {
	const struct facts *facts;
	struct checkup checkup;
};

static void write_finding(FILE *out, const struct finding *finding)
{
	fprintf(out, "%-*s%-*s", STATUS_WIDTH, finding_status_name(finding->status),
		DETAIL_INDENT - STATUS_WIDTH, finding->title);
	output_paragraph(out, finding->detail, DETAIL_INDENT);
	for (size_t i = 0; i < finding->fix_count; i++) {
		const struct fix *fix = &finding->fixes[i];

		fprintf(out, "%*s", FIX_INDENT, i == 0 ? "fix: " : "or: ");
		output_paragraph(out, fix->advice, FIX_INDENT);
		/* On one line however long, to be copied. */
		if (fix->command)
			fprintf(out, "%*s  %s\n", FIX_INDENT, "", fix->command);
	}
}

static void write_text(FILE *out, const void *subject)
{
	const struct report *report = subject;
	const struct plan *plan = report->facts->plan;

	fprintf(out, "On Linux %s, stalltop uses %s counters%s%s.\n\n",
		report->facts->machine.kernel, counters_name(plan->counters),
		plan->reason[0] ? ": " : "", plan->reason);
	for (size_t i = 0; i < report->checkup.count; i++)
		write_finding(out, &report->checkup.findings[i]);
}

static struct json_object *new_check(const struct finding *finding)
{
	struct json_object *object = json_object_new_object();
	struct json_object *fixes = json_object_new_array();

	output_json_add_text(object, "id", finding->id);
	output_json_add_text(object, "status", finding_status_name(finding->status));
	output_json_add_text(object, "detail", finding->detail);
	for (size_t i = 0; i < finding->fix_count; i++) {
		struct json_object *fix = json_object_new_object();

		output_json_add_text(fix, "advice", finding->fixes[i].advice);
		output_json_add_text(fix, "command", finding->fixes[i].command);
		json_object_array_add(fixes, fix);
	}
	json_object_object_add(object, "fixes", fixes);
	return object;
}

static void write_json(FILE *out, const void *subject)
{
	const struct report *report = subject;
	const struct plan *plan = report->facts->plan;
	struct json_object *document = output_json_document();
	struct json_object *checks = json_object_new_array();

	output_json_add_text(document, "kernel", report->facts->machine.kernel);
	output_json_add_text(document, "counters", counters_name(plan->counters));
	output_json_add_text(document, "reason", plan->reason[0] ? plan->reason : NULL);
	for (size_t i = 0; i < report->checkup.count; i++)
		json_object_array_add(checks, new_check(&report->checkup.findings[i]));
	json_object_object_add(document, "checks", checks);
	output_json_write(out, document);
}

static int print_report(const struct facts *facts, const struct settings *settings)
{
	struct report report = { facts, diagnose(facts) };
	const int status =
		sink_deliver(settings->output_path,
			     settings->format == OUTPUT_JSON ? write_json : write_text, &report);

	checkup_free(&report.checkup);
	return status;
}

static int run_doctor(const struct settings *settings)
{
	struct facts facts;
	struct error err;
	int status;

	if (facts_gather(&facts, settings->config, &err) < 0)
		status = complain(EXIT_FAILURE, &err);
	else
		status =
			settings->verify ? prove(&facts, settings) : print_report(&facts, settings);
	facts_free(&facts);
	return status;
}

const struct command doctor_command = {
	.name = "doctor",
	.usage = "doctor [OPTION]...",
	.summary = "Says what can be measured here, why not the rest, and the fix.",
	.option_groups = OPTIONS_DOCTOR | OPTIONS_GENERAL,
	.formats = 1U << OUTPUT_TEXT | 1U << OUTPUT_JSON,
	.run = run_doctor,
};
