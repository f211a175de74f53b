/* The page for scripts. `stalltop diff` reads it back, so no key may go or change its meaning. */
#include <json.h>

#include "run_facts.h"
#include "stalltop/export/formats.h"
#include "stalltop/export/output.h"

static void add_known_text(struct json_object *object, const char *key, const char *text)
{
	output_json_add_text(object, key, text[0] ? text : NULL);
}

static void add_setting(struct json_object *document, const struct run_input *input)
{
	const struct machine *machine = model_machine(input->model);
	const struct plan *plan = input->plan;
	struct json_object *object = output_json_add_object(document, "machine");

	add_known_text(object, "hostname", machine->hostname);
	add_known_text(object, "cpu", machine->cpu_name);
	output_json_add_text(object, "core", model_core_name(input->model, 0));
	json_object_object_add(object, "cpus",
			       machine->cpu_count ? json_object_new_int64(machine->cpu_count)
						  : NULL);
	add_known_text(object, "kernel", machine->kernel);
	output_json_add_text(document, "counters", counters_name(plan->counters));
	output_json_add_flag(document, "kernel_mode", plan->kernel_mode);
	output_json_add_text(document, "backend_basis",
			     plan->counters == COUNTERS_HARDWARE ? model_backend_basis(input->model)
								 : NULL);
}

static void add_stats(struct json_object *object, const struct stats *stats)
{
	output_json_add_precise(object, "mean", value_measured(stats->mean));
	output_json_add_precise(object, "stddev", value_measured(stats->deviation));
	output_json_add_precise(object, "min", value_measured(stats->min));
	output_json_add_precise(object, "max", value_measured(stats->max));
	output_json_add_number(object, "n", value_measured((double)stats->count));
}

static void add_metrics(struct json_object *document, const struct model *model,
			const struct page_facts *facts)
{
	struct arena arena = { 0 };
	struct json_object *metrics = output_json_add_object(document, "metrics");
	struct json_object *qualities = output_json_add_object(document, "quality");
	struct json_object *spreads = output_json_add_object(document, "spread");

	for (size_t i = 0; i < facts->metric_count; i++) {
		const struct page_metric *metric = &facts->metrics[i];
		const bool known = value_known(metric->value);
		const bool flag = metric->column && metric->column->type == COLUMN_FLAG;
		/* A user's column may be named after a plain amount, which comes first. */
		const char *key = metric->column && page_metric(facts, metric->id) != metric
					  ? column_spare_key(model, metric->column, &arena)
					  : metric->id;

		if (flag && known)
			output_json_add_flag(metrics, key, metric->value.number != 0);
		else
			output_json_add_precise(metrics, key, metric->value);
		if (metric->value.quality != QUALITY_MEASURED)
			output_json_add_text(qualities, key, quality_name(metric->value.quality));
		if (known && !flag && metric->stats.count > 1)
			add_stats(output_json_add_object(spreads, key), &metric->stats);
	}
	arena_free(&arena);
	if (facts->diagnosis.judgement.quality != QUALITY_MEASURED)
		output_json_add_text(qualities, "verdict",
				     quality_name(facts->diagnosis.judgement.quality));
}

static void add_groups(struct json_object *array, const struct run_input *input)
{
	for (size_t i = 0; i < input->plan->group_count; i++) {
		const struct group_plan *group = &input->plan->groups[i];
		struct json_object *object = output_json_add_object(array, NULL);
		const char *names[GROUP_MAX_EVENTS];

		for (size_t slot = 0; slot < group->count; slot++)
			names[slot] = group->events[slot].name;
		output_json_add_text(object, "set", model_set_name(input->model, group->set));
		output_json_add_text(object, "core",
				     model_core_name(input->model, group->core_type));
		output_json_add_flag(object, "always_on", group->always_on);
		output_json_add_sentences(object, "events", names, group->count);
		output_json_add_number(object, "counted_pct", run_counted_pct(input, i));
	}
}

void run_report_write_json(FILE *out, const struct run_input *input)
{
	struct json_object *document = output_json_document();
	struct page_facts facts;
	const struct diagnosis *diagnosis = &facts.diagnosis;

	page_facts_make(&facts, input);
	output_json_add_text(document, "origin", input->origin);
	output_json_add_text(document, "subject", input->subject);
	output_json_add_number(document, "runs", value_measured((double)input->run_count));
	output_json_add_flag(document, "attached", input->attached);
	output_json_add_flag(document, "failed", input->failed);
	add_setting(document, input);
	add_metrics(document, input->model, &facts);
	output_json_add_text(document, "verdict",
			     diagnosis->judgement.verdict ? diagnosis->judgement.verdict->id
							  : NULL);
	output_json_add_text(document, "diagnosis", diagnosis->sentence);
	output_json_add_sentences(document, "advice", diagnosis->advice.list,
				  diagnosis->advice.count);
	output_json_add_sentences(document, "caveats", diagnosis->caveats.list,
				  diagnosis->caveats.count);
	add_groups(output_json_add_array(document, "groups"), input);
	output_json_add_sentences(document, "notes", input->notes, input->note_count);
	output_json_write(out, document);
	page_facts_release(&facts);
}
