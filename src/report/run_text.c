/* The page for people, in 80 columns. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "run_facts.h"
#include "stalltop/base/text.h"
#include "stalltop/export/output.h"

#define LABEL_WIDTH 10
#define NAME_WIDTH 30
#define FIGURE_WIDTH 7
#define BAR_WIDTH 30

/* A label, and a paragraph that is put together piece by piece. */
struct entry {
	FILE *stream;
	char *text;
	size_t length;
};

static FILE *entry_begin(struct entry *entry)
{
	entry->stream = xopen_memstream(&entry->text, &entry->length);
	return entry->stream;
}

static void entry_end(struct entry *entry, FILE *out, const char *label)
{
	fclose(entry->stream);
	if (entry->length > 0)
		output_labelled(out, label, entry->text, LABEL_WIDTH);
	free(entry->text);
}

static void separate(FILE *line)
{
	if (ftell(line) > 0)
		fputs(", ", line);
}

/* Nothing for an absent one. */
static void put_metric(FILE *line, const struct page_metric *metric, const char *unit)
{
	char buffer[CELL_TEXT_SIZE];

	if (!value_known(metric->value))
		return;
	separate(line);
	fprintf(line, "%s%s",
		value_format(metric->column ? metric->column->format : FORMAT_COUNT, metric->value,
			     buffer),
		unit);
}

static void put_stats(FILE *line, const struct stats *stats)
{
	if (stats->count > 1 && stats->mean > 0)
		fprintf(line, " %s%.1f%%", text_locale_is_utf8() ? "±" : "+-",
			100 * stats->deviation / stats->mean);
}

static void put_seconds(FILE *line, const struct page_metric *metric)
{
	if (!value_known(metric->value)) {
		fputs("unknown", line);
		return;
	}
	fprintf(line, "%.*f s", metric->value.number < 0.1 ? 4 : 3, metric->value.number);
	put_stats(line, &metric->stats);
}

static void write_setting(FILE *out, const struct run_input *input)
{
	const struct machine *machine = model_machine(input->model);
	const struct plan *plan = input->plan;
	const char *const parts[] = { machine->hostname, machine->cpu_name,
				      model_core_name(input->model, 0) };
	struct entry entry;
	FILE *line = entry_begin(&entry);

	output_labelled(out, "Subject", input->subject, LABEL_WIDTH);
	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
		if (!parts[i] || !parts[i][0])
			continue;
		separate(line);
		fputs(parts[i], line);
	}
	entry_end(&entry, out, "Machine");
	line = entry_begin(&entry);
	fprintf(line, "%s, %s", counters_name(plan->counters),
		plan->kernel_mode ? "user+kernel" : "user mode only");
	if (plan->counters != COUNTERS_HARDWARE && plan->reason[0])
		fprintf(line, ": %s", plan->reason);
	entry_end(&entry, out, "Counters");
}

static void write_times(FILE *out, const struct page_facts *facts)
{
	const struct page_metric *elapsed = page_metric(facts, "elapsed_s");
	const struct page_metric *sys = page_metric(facts, "sys_s");
	struct entry entry;
	FILE *line = entry_begin(&entry);

	put_seconds(line, elapsed);
	if (elapsed->stats.count > 1)
		fprintf(line, ", the mean of %zu runs from %.3f to %.3f s", elapsed->stats.count,
			elapsed->stats.min, elapsed->stats.max);
	entry_end(&entry, out, "Elapsed");
	line = entry_begin(&entry);
	put_seconds(line, page_metric(facts, "cpu_s"));
	put_metric(line, page_metric(facts, "cpu_pct"), "% of a CPU");
	if (value_known(sys->value))
		fprintf(line, ", %.3f s in the kernel", sys->value.number);
	entry_end(&entry, out, "CPU");
	line = entry_begin(&entry);
	put_metric(line, page_metric(facts, "faults"), " page faults");
	put_metric(line, page_metric(facts, "switches"), " context switches");
	put_metric(line, page_metric(facts, "migrations"), " migrations");
	put_metric(line, page_metric(facts, "runq_pct"), "% waiting for a CPU");
	entry_end(&entry, out, "Events");
}

static void write_ipc(FILE *out, const struct page_facts *facts)
{
	const struct page_metric *ipc = page_metric(facts, "ipc");
	const struct value low = page_metric(facts, "low_ipc")->value;
	struct entry entry;
	FILE *line = entry_begin(&entry);

	if (value_known(ipc->value)) {
		put_metric(line, ipc, value_known(low) && low.number != 0 ? " (low)" : "");
		put_stats(line, &ipc->stats);
	} else {
		fprintf(line, "unknown (%s)", quality_label(ipc->value.quality));
	}
	put_metric(line, page_metric(facts, "instructions"), " instructions");
	put_metric(line, page_metric(facts, "cycles"), " cycles");
	put_metric(line, page_metric(facts, "ghz"), " GHz");
	entry_end(&entry, out, "IPC");
}

static void write_estimate(FILE *out, const struct page_facts *facts)
{
	const struct value low = page_metric(facts, "est_memory_pct")->value;
	const struct value high = page_metric(facts, "est_memory_high_pct")->value;
	struct entry entry;

	if (!value_known(low) || !value_known(high))
		return;

	FILE *line = entry_begin(&entry);

	fprintf(line, "~%.0f%%", low.number);
	if (round(high.number) > round(low.number))
		fprintf(line, " to ~%.0f%%", high.number);
	fputs(" of CPU time waiting for memory", line);
	put_metric(line, page_metric(facts, "est_data_bytes"), " of data");
	entry_end(&entry, out, "Estimate");
}

static void write_verdict(FILE *out, const struct diagnosis *diagnosis)
{
	const struct judgement *judgement = &diagnosis->judgement;
	const struct cell cell = { .value.quality = judgement->quality,
				   .verdict = judgement->verdict,
				   .undecided = judgement->undecided };
	char buffer[CELL_TEXT_SIZE];
	const char *label = cell_format(&(struct column){ .type = COLUMN_VERDICT }, &cell, buffer);

	fputc('\n', out);
	output_labelled(out, "Verdict",
			cell.verdict || cell.undecided ? label + strspn(label, " ") : "none",
			LABEL_WIDTH);
	output_labelled(out, "", diagnosis->sentence, LABEL_WIDTH);
}

static void write_bar(FILE *out, double percent)
{
	const bool utf8 = text_locale_is_utf8();
	const char *const full = utf8 ? "█" : "#", *const empty = utf8 ? "·" : ".";

	fputs("  ", out);
	for (int i = 0; i < BAR_WIDTH; i++)
		fputs(i + 0.5 <= percent * BAR_WIDTH / 100 ? full : empty, out);
}

static void write_tree(FILE *out, const struct diagnosis *diagnosis)
{
	if (diagnosis->node_count > 0)
		fputs("\nWhere the time goes\n", out);
	for (size_t i = 0; i < diagnosis->node_count; i++) {
		const struct tree_node *node = &diagnosis->nodes[i];
		const int indent = 2 * node->depth;
		char buffer[CELL_TEXT_SIZE];

		fprintf(out, "%*s%c %-*s%*s", indent, "", node->bottleneck ? '>' : ' ',
			NAME_WIDTH - indent, node->label, FIGURE_WIDTH,
			value_format(FORMAT_BAR, node->share, buffer));
		if (value_known(node->share))
			write_bar(out, node->share.number);
		else
			fprintf(out, "  %s", quality_label(node->share.quality));
		fputc('\n', out);
	}
}

static void write_ladders(FILE *out, const struct diagnosis *diagnosis)
{
	if (diagnosis->cache_level_count > 0)
		fprintf(out, "\n%-*s%*s %*s\n", NAME_WIDTH + 2, "Misses", FIGURE_WIDTH, "MPKI",
			FIGURE_WIDTH, "MISS%");
	for (size_t i = 0; i < diagnosis->cache_level_count; i++) {
		const struct cache_level *level = &diagnosis->levels[i];
		const char *lead = level->starts_hierarchy ? "" : "> ";
		char mpki[CELL_TEXT_SIZE], miss_pct[CELL_TEXT_SIZE];

		fprintf(out, "%c %s%-*s%*s %*s", level->warn ? '!' : ' ', lead,
			NAME_WIDTH - (int)strlen(lead), level->label, FIGURE_WIDTH,
			value_format(FORMAT_FIXED1, level->mpki, mpki), FIGURE_WIDTH,
			value_format(FORMAT_FIXED1, level->miss_pct, miss_pct));
		if (!value_known(level->mpki))
			fprintf(out, "  %s", quality_label(level->mpki.quality));
		fputc('\n', out);
	}
}

static void write_sentences(FILE *out, const char *heading, const char *const *list, size_t count)
{
	if (count > 0)
		fprintf(out, "\n%s\n", heading);
	for (size_t i = 0; i < count; i++)
		output_labelled(out, "  -", list[i], 4);
}

static void write_groups(FILE *out, const struct run_input *input, unsigned core_type)
{
	const char *core = model_core_name(input->model, core_type);
	struct entry entry;
	FILE *line = entry_begin(&entry);

	for (size_t i = 0; i < input->plan->group_count; i++) {
		const struct group_plan *group = &input->plan->groups[i];
		const struct value share = run_counted_pct(input, i);

		if (group->core_type != core_type || !value_known(share))
			continue;
		if (ftell(line) == 0 && model_machine(input->model)->core_type_count > 1)
			fprintf(line, "%s: ", core ? core : "other cores");
		else
			separate(line);
		fprintf(line, "%s ", model_set_name(input->model, group->set));
		if (share.number == 0)
			fputs("never", line);
		else
			fprintf(line, "%.*f%%", share.number < 1, share.number);
	}
	if (ftell(line) > 0) {
		fputs(" (each group's share of the run)", line);
		fputc('\n', out);
	}
	entry_end(&entry, out, "Counted");
}

void run_report_write_text(FILE *out, const struct run_input *input)
{
	struct page_facts facts;
	const struct diagnosis *diagnosis = &facts.diagnosis;

	page_facts_make(&facts, input);
	write_setting(out, input);
	write_times(out, &facts);
	if (input->plan->counters == COUNTERS_HARDWARE)
		write_ipc(out, &facts);
	write_estimate(out, &facts);
	write_verdict(out, diagnosis);
	write_tree(out, diagnosis);
	write_ladders(out, diagnosis);
	write_sentences(out, "What to try", diagnosis->advice.list, diagnosis->advice.count);
	write_sentences(out, "Bear in mind", diagnosis->caveats.list, diagnosis->caveats.count);
	for (unsigned i = 0; i < model_machine(input->model)->core_type_count; i++)
		write_groups(out, input, i);
	write_sentences(out, "Notes", input->notes, input->note_count);
	page_facts_release(&facts);
}
