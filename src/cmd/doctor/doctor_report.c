/* Runs the doctor's checks, and builds its report from their findings. */
#include <stdarg.h>

#include "checks.h"

#define STATUS_WIDTH 9
#define FIX_INDENT 14

static const struct {
	const char *id, *title;
	check *judge;
} checks[] = {
	{ "cpu", "CPU", check_cpu },
	{ "hypervisor", "Hypervisor", check_hypervisor },
	{ "pmu", "PMU", check_pmu },
	{ "counters", "Counters", check_counters },
	{ "events", "Events", check_events },
	{ "columns", "Columns", check_columns },
	{ "sampling", "Sampling", check_sampling },
	{ "estimate", "Estimate", check_estimate },
	{ "perf", "Perf events", check_perf },
	{ "paranoid", "Paranoid", check_paranoid },
	{ "capabilities", "Capabilities", check_capabilities },
	{ "seccomp", "Seccomp", check_seccomp },
	{ "kernel_mode", "Kernel mode", check_kernel_mode },
	{ "other_users", "Other users", check_other_users },
	{ "bpf", "BPF engine", check_bpf },
	{ "container", "Container", check_container },
	{ "proc", "/proc", check_proc },
	{ "descriptors", "Descriptors", check_descriptors },
};

static const char *const status_names[] = {
	[FINDING_INFO] = "info",	 [FINDING_OK] = "ok",
	[FINDING_LIMITED] = "limited",	 [FINDING_MISSING] = "missing",
	[FINDING_UNTESTED] = "untested",
};

void finding_say(struct finding *finding, const char *format, ...)
{
	struct arena *arena = finding->fixes->arena;
	va_list arguments;

	va_start(arguments, format);
	finding->detail = arena_printf(arena, "%s%s", finding->detail,
				       arena_vprintf(arena, format, arguments));
	va_end(arguments);
}

void finding_fix(struct finding *finding, const char *advice, const char *command)
{
	struct report *fixes = finding->fixes;
	const char *label =
		arena_printf(fixes->arena, "%*s", FIX_INDENT - 1, fixes->first ? "or:" : "fix:");
	struct report *fix = report_object(fixes, REPORT_ITEM);

	report_text(fix, "advice", label, advice);

	struct report *line = report_text(fix, "command", REPORT_CONTINUED, command);

	/* A command stays on one line, so that it can be copied. */
	if (command)
		report_show(line, "  %s", command)->verbatim = true;
}

static void add_check(struct report *object, const struct facts *facts, size_t index)
{
	struct report *head = report_object(object, NULL);
	struct finding finding = { "", report_array(object, "fixes") };
	const char *status = status_names[checks[index].judge(facts, &finding)];

	finding.fixes->width = FIX_INDENT;
	report_text(head, "id", NULL, checks[index].id);
	report_text(head, "status", NULL, status);
	report_text(head, "detail",
		    arena_printf(head->arena, "%-*s%s", STATUS_WIDTH, status, checks[index].title),
		    finding.detail);
}

struct report *doctor_report(const struct facts *facts)
{
	struct report *report = report_new();
	struct report *line = report_line(report, NULL, "");
	struct report *array = report_array(report_section(report, NULL, NULL), "checks");

	report_words(line, "", "On Linux");
	report_text(line, "kernel", " ", facts->machine.kernel);
	report_text(line, "counters", ", stalltop uses ", counters_name(facts->plan->counters));
	report_words(line, " ", "counters");
	report_text(line, "reason", ": ", report_nonempty(facts->plan->reason));
	report_words(line, "", ".");
	for (size_t i = 0; i < ARRAY_LENGTH(checks); i++)
		add_check(report_object(array, REPORT_ITEM), facts, i);
	return report;
}
