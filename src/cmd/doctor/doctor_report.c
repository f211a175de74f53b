/* Builds the report of doctor. */
#include "checks.h"

#define STATUS_WIDTH 9
#define FIX_INDENT 14

static void add_fixes(struct report *array, const struct finding *finding)
{
	array->width = FIX_INDENT;
	for (size_t i = 0; i < finding->fix_count; i++) {
		const struct fix *fix = &finding->fixes[i];
		struct report *object = report_object(array, REPORT_ITEM);

		report_text(object, "advice",
			    arena_printf(array->arena, "%*s", FIX_INDENT - 1, i ? "or:" : "fix:"),
			    fix->advice);

		struct report *command =
			report_text(object, "command", REPORT_CONTINUED, fix->command);

		/* A command stays on one line, so that it can be copied. */
		if (fix->command)
			report_show(command, "  %s", fix->command)->verbatim = true;
	}
}

static void add_finding(struct report *object, const struct finding *finding)
{
	const char *status = finding_status_name(finding->status);

	report_text(object, "id", NULL, finding->id);
	report_text(object, "status", NULL, status);
	report_text(object, "detail",
		    arena_printf(object->arena, "%-*s%s", STATUS_WIDTH, status, finding->title),
		    finding->detail);
	add_fixes(report_array(object, "fixes"), finding);
}

struct report *doctor_report(const struct facts *facts)
{
	struct checkup checkup = diagnose(facts);
	struct report *report = report_new();
	struct report *line = report_line(report, NULL, "");
	struct report *checks = report_array(report_section(report, NULL, NULL), "checks");

	report_words(line, "", "On Linux");
	report_text(line, "kernel", " ", facts->machine.kernel);
	report_text(line, "counters", ", stalltop uses ", counters_name(facts->plan->counters));
	report_words(line, " ", "counters");
	report_text(line, "reason", ": ", report_nonempty(facts->plan->reason));
	report_words(line, "", ".");
	for (size_t i = 0; i < checkup.count; i++)
		add_finding(report_object(checks, REPORT_ITEM), &checkup.findings[i]);
	checkup_free(&checkup);
	return report;
}
