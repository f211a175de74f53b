/* A simulation for scripts, and for stalltop diff. */
#include <json.h>

#include "stalltop/export/output.h"

/* An array whose elements exist only while they are written. All at once, those of a large program
 * would take gigabytes. */
struct sequence {
	const struct simulation *simulation;
	const struct sim_function *function; /* Its lines. If NULL, the functions. */
};

static struct json_object *new_sequence(struct sequence *sequence);

static void add_counts(struct json_object *object, const struct simulation *simulation,
		       const struct sim_counts *counts)
{
	for (enum sim_event event = 0; event < SIM_EVENT_COUNT; event++)
		json_object_object_add(object, sim_event_name(event),
				       simulation->events & 1U << event
					       ? json_object_new_int64((int64_t)counts->of[event])
					       : NULL);
}

static struct json_object *new_line(const struct simulation *simulation,
				    const struct sim_line *line)
{
	struct json_object *object = json_object_new_object();

	json_object_object_add(object, "line",
			       line->number ? json_object_new_int64((int64_t)line->number) : NULL);
	output_json_add_text(object, "source", line->source);
	add_counts(object, simulation, &line->counts);
	output_json_add_number(object, "estimated_cycles_lost", line->counts.lost);
	return object;
}

/* `lines` must outlive the result. */
static struct json_object *new_function(struct sequence *lines)
{
	const struct sim_function *function = lines->function;
	struct json_object *object = json_object_new_object();

	output_json_add_text(object, "name", function->name);
	output_json_add_text(object, "file", function->file);
	add_counts(object, lines->simulation, &function->counts);
	output_json_add_number(object, "estimated_cycles_lost", function->counts.lost);
	json_object_object_add(object, "lines", new_sequence(lines));
	return object;
}

static int write_sequence(struct json_object *array, struct printbuf *out, int level, int style)
{
	const struct sequence *sequence = json_object_get_userdata(array);
	const struct simulation *simulation = sequence->simulation;
	const struct sim_function *function = sequence->function;
	const size_t count = function ? function->line_count : simulation->shown_count;

	(void)level;
	printbuf_strappend(out, "[");
	for (size_t i = 0; i < count; i++) {
		struct sequence lines = { simulation, function ? NULL : simulation->functions[i] };
		struct json_object *element =
			function ? new_line(simulation, function->lines[i]) : new_function(&lines);

		sprintbuf(out, "%s%s", i ? "," : "",
			  json_object_to_json_string_ext(element, style));
		json_object_put(element);
	}
	return printbuf_strappend(out, "]");
}

static struct json_object *new_sequence(struct sequence *sequence)
{
	struct json_object *array = json_object_new_array();

	json_object_set_serializer(array, write_sequence, sequence, NULL);
	return array;
}

static void add_assumptions(struct json_object *document, const struct simulation *simulation)
{
	static const char *const keys[SIM_PENALTY_COUNT] = { "l1_miss", "ll_miss", "mispredict" };
	struct json_object *caches = output_json_add_object(document, "caches");
	struct json_object *costs = output_json_add_object(document, "costs");

	for (enum sim_cache cache = 0; cache < SIM_CACHE_COUNT; cache++)
		output_json_add_text(caches, sim_cache_name(cache), simulation->caches[cache]);
	for (enum sim_penalty penalty = 0; penalty < SIM_PENALTY_COUNT; penalty++)
		output_json_add_number(costs, keys[penalty], simulation_cost(simulation, penalty));
}

static void add_metrics(struct json_object *metrics, const struct simulation *simulation)
{
	for (size_t i = 0; sim_rate_at(i); i++) {
		const struct sim_rate *rate = sim_rate_at(i);

		output_json_add_precise(metrics, rate->pct_id, simulation_pct(simulation, rate));
		output_json_add_precise(metrics, rate->mpki_id, simulation_mpki(simulation, rate));
	}
	output_json_add_number(metrics, "estimated_cycles_lost", simulation->totals.lost);
	output_json_add_number(metrics, "estimated_cycles", simulation_cycles(simulation));
}

void output_simulation_json(FILE *out, const struct simulation *simulation)
{
	struct json_object *document = output_json_document();
	struct json_object *notes = json_object_new_array();
	struct sequence functions = { .simulation = simulation };

	output_json_add_text(document, "origin", "simulate");
	json_object_object_add(document, "simulated", json_object_new_boolean(true));
	output_json_add_text(document, "subject", simulation->subject);
	add_assumptions(document, simulation);
	add_counts(output_json_add_object(document, "totals"), simulation, &simulation->totals);
	add_metrics(output_json_add_object(document, "metrics"), simulation);
	json_object_object_add(document, "notes", notes);
	for (size_t i = 0; i < simulation->note_count; i++)
		json_object_array_add(notes, json_object_new_string(simulation->notes[i]));
	json_object_object_add(document, "functions", new_sequence(&functions));
	output_json_write(out, document);
}
