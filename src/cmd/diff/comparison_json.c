/* A comparison for scripts. */
#include <json.h>

#include "comparison.h"
#include "stalltop/export/output.h"

static void add_side(struct json_object *object, const struct saved_report *report)
{
	output_json_add_text(object, "file", report->name);
	output_json_add_text(object, "origin", report->origin);
	output_json_add_text(object, "subject", report->subject);
	output_json_add_text(object, "verdict", report->verdict);
}

static void add_change(struct json_object *object, const struct change *change)
{
	output_json_add_precise(object, "before", change->before);
	output_json_add_precise(object, "after", change->after);
	output_json_add_precise(object, "change_pct", change->pct);
}

static void add_metric(struct json_object *object, const struct change *change)
{
	add_change(object, change);
	output_json_add_precise(object, "p_value", change->p_value);
	json_object_object_add(object, "beyond_noise",
			       value_known(change->p_value)
				       ? json_object_new_boolean(change_is_beyond_noise(change))
				       : NULL);
	output_json_add_text(object, "quality", quality_name(change->pct.quality));
}

void comparison_write_json(FILE *out, const struct comparison *comparison)
{
	static const char *const sides[] = {
		[BETTER_NEITHER] = "neither", [BETTER_BEFORE] = "before", [BETTER_AFTER] = "after"
	};
	struct json_object *document = output_json_document();

	output_json_add_text(document, "origin", "diff");
	add_side(output_json_add_object(document, "before"), comparison->before);
	add_side(output_json_add_object(document, "after"), comparison->after);
	output_json_add_text(document, "better", sides[comparison->better]);
	output_json_add_text(document, "decided_by",
			     comparison->decider ? comparison->decider->id : NULL);
	output_json_add_text(document, "summary", comparison->summary);
	output_json_add_sentences(document, "warnings", (const char *const *)comparison->warnings,
				  comparison->warning_count);

	struct json_object *metrics = output_json_add_object(document, "metrics");
	struct json_object *functions = output_json_add_array(document, "functions");

	for (size_t i = 0; i < comparison->metrics.count; i++)
		add_metric(output_json_add_object(metrics, comparison->metrics.list[i].id),
			   &comparison->metrics.list[i]);
	for (size_t i = 0; i < comparison->functions.count; i++) {
		struct json_object *function = output_json_add_object(functions, NULL);

		output_json_add_text(function, "name", comparison->functions.list[i].id);
		add_change(function, &comparison->functions.list[i]);
	}
	output_json_write(out, document);
}
