/* A simulation for people. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/export/output.h"

#define INDENT 13
#define MIN_LINE_PCT 1 /* Of the whole program. */
#define NO_FILE "???"

/* Everything here is simulated, and the headings say so: a mark on each figure would be noise. */
static const char *plain(enum number_format format, struct value value,
			 char buffer[static CELL_TEXT_SIZE])
{
	return value_format(format, value_known(value) ? value_measured(value.number) : value,
			    buffer);
}

static void write_heading(FILE *out, const struct simulation *simulation)
{
	fputs("Simulated by Cachegrind: no figure here was measured in hardware.\n\n", out);
	if (simulation->subject)
		output_labelled(out, "Command", simulation->subject, INDENT);
	for (enum sim_cache cache = 0; cache < SIM_CACHE_COUNT; cache++) {
		char label[INDENT];

		snprintf(label, sizeof(label), "%s cache", sim_cache_name(cache));
		if (simulation->caches[cache])
			output_labelled(out, label, simulation->caches[cache], INDENT);
	}
}

static void write_totals(FILE *out, const struct simulation *simulation)
{
	static const struct {
		const char *title;
		enum sim_event first, last;
	} rows[] = {
		{ "Instructions", SIM_IR, SIM_ILMR }, { "Reads", SIM_DR, SIM_DLMR },
		{ "Writes", SIM_DW, SIM_DLMW },	      { "Conditional", SIM_BC, SIM_BCM },
		{ "Indirect", SIM_BI, SIM_BIM },
	};

	fprintf(out, "\n%-*s%22s%22s%22s\n", INDENT, "SIMULATED", "ACCESSES", "L1 MISSES",
		"LL MISSES");
	for (size_t i = 0; i < ARRAY_LENGTH(rows); i++) {
		if (rows[i].first == SIM_BC)
			fprintf(out, "%*s%22s%22s\n", INDENT, "", "BRANCHES", "MISPREDICTS");
		fprintf(out, "%-*s", INDENT, rows[i].title);
		for (enum sim_event event = rows[i].first; event <= rows[i].last; event++) {
			char count[CELL_TEXT_SIZE] = "-";

			if (simulation->events & 1U << event)
				snprintf(count, sizeof(count), "%" PRIu64,
					 simulation->totals.of[event]);
			fprintf(out, "   %-4s %14s", sim_event_name(event), count);
		}
		fputc('\n', out);
	}
}

static void write_rates(FILE *out, const struct simulation *simulation)
{
	char first[CELL_TEXT_SIZE], second[CELL_TEXT_SIZE];

	fputc('\n', out);
	for (size_t i = 0; sim_rate_at(i); i++) {
		const struct sim_rate *rate = sim_rate_at(i);
		const struct value pct = simulation_pct(simulation, rate);

		if (value_known(pct))
			fprintf(out, "%-*s%6s%% of %-16s %8s per 1,000 instructions\n", INDENT,
				rate->title, plain(FORMAT_FIXED2, pct, first), rate->tries_title,
				plain(FORMAT_FIXED2, simulation_mpki(simulation, rate), second));
	}
	if (value_known(simulation->totals.lost))
		fprintf(out, "%-*s%s lost of %s, by estimate\n\n", INDENT, "Cycles",
			value_format(FORMAT_COUNT, simulation->totals.lost, first),
			value_format(FORMAT_COUNT, simulation_cycles(simulation), second));
}

/* Of the cycles lost, or of the instructions where none were. */
static double share_pct(const struct simulation *simulation, const struct sim_counts *counts)
{
	const struct sim_counts *totals = &simulation->totals;

	if (value_known(totals->lost) && totals->lost.number > 0)
		return 100 * counts->lost.number / totals->lost.number;
	return totals->of[SIM_IR] ? 100 * (double)counts->of[SIM_IR] / (double)totals->of[SIM_IR]
				  : 0;
}

/* Frees `label`. */
static void write_row(FILE *out, const struct simulation *simulation,
		      const struct sim_counts *counts, char *label)
{
	const size_t size = strlen(label) + 1;
	char *shown = xcalloc(size, 1);
	char cell[CELL_TEXT_SIZE];

	fprintf(out, "%5.1f%%", share_pct(simulation, counts));
	fprintf(out, " %6s", plain(FORMAT_COUNT, counts->lost, cell));
	fprintf(out, " %6s", plain(FORMAT_COUNT, value_measured((double)counts->of[SIM_IR]), cell));
	for (enum sim_penalty penalty = 0; penalty < SIM_PENALTY_COUNT; penalty++)
		fprintf(out, " %6s",
			plain(FORMAT_COUNT,
			      simulation_sum(simulation, counts, sim_penalty_events(penalty)),
			      cell));
	text_fit(shown, size, label, text_width(label));
	fprintf(out, "  %s\n", shown);
	free(shown);
	free(label);
}

static void write_function(FILE *out, const struct simulation *simulation,
			   const struct sim_function *function)
{
	write_row(out, simulation, &function->counts,
		  strcmp(function->file, NO_FILE) == 0
			  ? xstrdup(function->name)
			  : xasprintf("%s (%s%s)", function->name, basename(function->file),
				      function->source_is_newer ? ", changed since the run" : ""));
	for (size_t i = 0; i < function->line_count && i < SIM_ANNOTATED_LINES; i++) {
		const struct sim_line *line = function->lines[i];

		if (share_pct(simulation, &line->counts) < MIN_LINE_PCT)
			break;
		if (line->number > 0)
			write_row(out, simulation, &line->counts,
				  xasprintf("  line %" PRIu64 "%s%s", line->number,
					    line->source ? ": " : "",
					    line->source ? line->source : ""));
	}
}

static void write_legend(FILE *out, const struct simulation *simulation)
{
	char costs[SIM_PENALTY_COUNT][CELL_TEXT_SIZE];

	if (!value_known(simulation->totals.lost)) {
		output_paragraph(out, "SHARE is of the instructions.", 0);
		return;
	}
	for (enum sim_penalty penalty = 0; penalty < SIM_PENALTY_COUNT; penalty++)
		plain(FORMAT_INTEGER, value_measured(simulation->costs[penalty]), costs[penalty]);

	char *legend = xasprintf(
		"~LOST is an estimate in cycles: %s for an L1 miss, %s for a last-level miss and "
		"%s for a mispredict. A real CPU prefetches and overlaps misses, so use it to rank.",
		costs[SIM_L1_MISS], costs[SIM_LL_MISS], costs[SIM_MISPREDICT]);

	output_paragraph(out, legend, 0);
	free(legend);
}

void output_simulation_text(FILE *out, const struct simulation *simulation)
{
	write_heading(out, simulation);
	write_totals(out, simulation);
	write_rates(out, simulation);
	fputs(" SHARE  ~LOST  INSTR L1MISS LLMISS MISPRD  FUNCTION (simulated)\n", out);
	for (size_t i = 0; i < simulation->shown_count; i++)
		write_function(out, simulation, simulation->functions[i]);
	if (simulation->shown_count < simulation->function_count)
		fprintf(out, "... and %zu more (--top)\n",
			simulation->function_count - simulation->shown_count);
	fputc('\n', out);
	write_legend(out, simulation);
	for (size_t i = 0; i < simulation->note_count; i++)
		output_paragraph(out, simulation->notes[i], 0);
}
