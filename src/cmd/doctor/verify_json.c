#include <json.h>
#include <stdlib.h>

#include "verify_report.h"

static void add_flag(struct json_object *object, const char *key, bool flag)
{
	json_object_object_add(object, key, json_object_new_boolean(flag));
}

static void add_unless_empty(struct json_object *object, const char *key, const char *text)
{
	output_json_add_text(object, key, text[0] ? text : NULL);
}

static struct json_object *add_array(struct json_object *object, const char *key)
{
	struct json_object *array = json_object_new_array();

	json_object_object_add(object, key, array);
	return array;
}

static struct json_object *new_group(const struct model *model, const struct group_plan *group)
{
	struct json_object *object = json_object_new_object();

	output_json_add_text(object, "set", model_set_name(model, group->set));
	add_flag(object, "always_on", group->always_on);

	struct json_object *events = add_array(object, "events");

	for (size_t i = 0; i < group->count; i++)
		json_object_array_add(events, json_object_new_string(group->events[i].name));
	return object;
}

static struct json_object *new_check_id(const struct check_result *check)
{
	char *id = xasprintf("%s/%s", workload_name(check->workload), check->id);
	struct json_object *text = json_object_new_string(id);

	free(id);
	return text;
}

static struct json_object *new_check(const struct check_result *check)
{
	struct json_object *object = json_object_new_object();

	json_object_object_add(object, "id", new_check_id(check));
	output_json_add_text(object, "status", outcome_name(check->outcome));
	output_json_add_text(object, "skipped_for", check->skipped_for);
	output_json_add_text(object, "figure", check->of_verdict ? "verdict" : check->figure);
	output_json_add_text(object, "expected", check->expected);
	if (check->of_verdict) {
		output_json_add_text(object, "seen", check->verdict);
	} else {
		output_json_add_number(object, "seen", check->seen);
		output_json_add_number(object, "calm", check->calm);
		output_json_add_text(object, "quality", quality_name(check->seen.quality));
	}
	output_json_add_text(object, "reason", check->reason);
	return object;
}

static struct json_object *new_event(const struct event_result *result)
{
	struct json_object *object = json_object_new_object();
	struct json_object *rates = json_object_new_object();
	char *code = describe_event_code(result->event);

	output_json_add_text(object, "name", result->event->name);
	output_json_add_text(object, "code", code);
	output_json_add_text(object, "status", standing_name(result->standing));
	free(code);
	for (enum workload i = 0; i < WORKLOAD_COUNT; i++)
		output_json_add_number(rates, workload_name(i), result->per_second[i]);
	json_object_object_add(object, "per_second", rates);

	struct json_object *checks = add_array(object, "checks");

	for (size_t i = 0; i < result->check_count; i++)
		json_object_array_add(checks, new_check_id(result->checks[i]));
	return object;
}

static struct json_object *new_core_type(const struct verify_report *report, unsigned index)
{
	const struct facts *facts = report->facts;
	const struct core_result *result = &report->verification.cores[index];
	struct json_object *object = json_object_new_object();
	char *identity = describe_core_type(&facts->machine.core_types[index]);

	output_json_add_text(object, "name", facts->core_names[index]);
	output_json_add_text(object, "identity", identity);
	add_unless_empty(object, "pmu", facts->machine.core_types[index].pmu);
	free(identity);

	struct json_object *groups = add_array(object, "groups");
	struct json_object *checks = add_array(object, "checks");
	struct json_object *events = add_array(object, "events");

	for (size_t i = 0; i < facts->plan->group_count; i++)
		if (facts->plan->groups[i].core_type == index)
			json_object_array_add(groups,
					      new_group(facts->model, &facts->plan->groups[i]));
	for (size_t i = 0; i < result->check_count; i++)
		json_object_array_add(checks, new_check(&result->checks[i]));
	for (size_t i = 0; i < result->event_count; i++)
		json_object_array_add(events, new_event(&result->events[i]));
	return object;
}

void verify_report_write_json(FILE *out, const void *subject)
{
	const struct verify_report *report = subject;
	const struct facts *facts = report->facts;
	struct json_object *document = output_json_document();

	add_flag(document, "passed", verification_passed(&report->verification));
	output_json_add_text(document, "summary", report->summary);
	output_json_add_text(document, "version", PACKAGE_VERSION);
	output_json_add_text(document, "kernel", facts->machine.kernel);
	add_unless_empty(document, "cpu", facts->machine.cpu_name);
	add_unless_empty(document, "microcode", facts->microcode);
	add_unless_empty(document, "hypervisor", facts->machine.hypervisor);
	add_flag(document, "smt", facts->machine.smt);
	add_flag(document, "nmi_watchdog", facts->access.nmi_watchdog);
	output_json_add_text(document, "counters", counters_name(facts->plan->counters));
	add_flag(document, "kernel_mode", facts->plan->kernel_mode);
	output_json_add_text(document, "precise_sampling", facts->precise_sampling);

	struct json_object *core_types = add_array(document, "core_types");

	for (unsigned i = 0; i < facts->machine.core_type_count; i++)
		json_object_array_add(core_types, new_core_type(report, i));
	output_json_write(out, document);
}
