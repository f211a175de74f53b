/* Builds the report of a simulation, whose JSON diff reads back. The headings say that everything
 * is simulated, so most figures do not carry the mark of an estimate. */
#include <inttypes.h>
#include <string.h>

#include "simulation.h"

#define MIN_LINE_PCT 1 /* Of the whole program. */
#define NO_FILE "???"
#define NAME_TITLE "FUNCTION (simulated)"

/* The IDs mean what they mean in the live table. So the last level's rate is a share of the
 * accesses that reach it, whereas Cachegrind divides by all accesses. */
static const struct sim_rate {
	const char *pct_id, *mpki_id;
	const char *title, *accesses_title;
	unsigned misses, accesses;
} rates[] = {
	{ "l1i_miss_pct", "l1i_mpki", "I1 misses", "fetches", SIM_BIT(I1MR), SIM_BIT(IR) },
	{ "l1d_miss_pct", "l1d_mpki", "D1 misses", "reads and writes", SIM_D1_MISSES,
	  SIM_BIT(DR) | SIM_BIT(DW) },
	{ "llc_miss_pct", "llc_mpki", "LL misses", "L1 misses", SIM_LL_MISSES, SIM_L1_MISSES },
	{ "branch_miss_pct", "branch_mpki", "Mispredicts", "branches", SIM_MISPREDICTS,
	  SIM_BIT(BC) | SIM_BIT(BI) },
};

static void add_count(struct report *parent, const char *title, const struct simulation *simulation,
		      const struct sim_counts *counts, enum sim_event event)
{
	report_integer(parent, sim_event_names[event], title, (int64_t)counts->of[event],
		       simulation->events & 1U << event);
}

static void add_setting(struct report *section, const struct simulation *simulation)
{
	report_text(section, "subject", "Command", simulation->subject);

	struct report *caches = report_object(section, "caches");

	for (size_t cache = 0; cache < SIM_CACHE_COUNT; cache++) {
		const char *name = sim_cache_names[cache];

		report_text(caches, name, arena_printf(section->arena, "%s cache", name),
			    simulation->caches[cache]);
	}
}

static void add_totals(struct report *section, const struct simulation *simulation)
{
	static const char *const cache_titles[] = { "ACCESSES", "L1 MISSES", "LL MISSES" };
	static const char *const branch_titles[] = { "BRANCHES", "MISPREDICTS" };
	static const struct {
		const char *name;
		enum sim_event first, last;
	} kinds[] = {
		{ "Instructions", SIM_IR, SIM_ILMR }, { "Reads", SIM_DR, SIM_DLMR },
		{ "Writes", SIM_DW, SIM_DLMW },	      { "Conditional", SIM_BC, SIM_BCM },
		{ "Indirect", SIM_BI, SIM_BIM },
	};
	struct report *table = report_table(section, NULL);

	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
		const bool branches = kinds[i].first >= SIM_BC;
		const char *const *title = branches ? branch_titles : cache_titles;
		struct report *row = report_row(table, NULL);

		report_text(row, NULL, branches ? "" : "SIMULATED", kinds[i].name);
		for (enum sim_event event = kinds[i].first; event <= kinds[i].last; event++) {
			report_words(row, "", "  %s", sim_event_names[event]);
			add_count(row, *title++, simulation, &simulation->totals, event);
		}
	}
}

/* Returns `scale` times the ratio of the totals of two sets of events. */
static struct value ratio(const struct simulation *simulation, unsigned above, unsigned below,
			  double scale)
{
	const struct value part = simulation_sum(simulation, &simulation->totals, above);
	const struct value whole = simulation_sum(simulation, &simulation->totals, below);

	if (!value_known(part) || !value_known(whole))
		return value_absent(QUALITY_UNSUPPORTED);
	return whole.number == 0 ? value_absent(QUALITY_TOO_FEW)
				 : value_measured(scale * part.number / whole.number);
}

static void add_metrics(struct report *section, const struct simulation *simulation)
{
	const struct value lost = simulation->totals.lost;
	const struct value cycles = { lost.number + (double)simulation->totals.of[SIM_IR],
				      lost.quality };

	for (const struct sim_rate *rate = rates; rate < rates + ARRAY_LENGTH(rates); rate++) {
		const struct value pct = ratio(simulation, rate->misses, rate->accesses, 100);
		const struct value mpki = ratio(simulation, rate->misses, SIM_BIT(IR), 1000);
		struct report *line = report_line(section, NULL, rate->title);

		line->hidden = !value_known(pct);
		line->verbatim = true;
		report_show(report_number(line, rate->pct_id, "", pct, 2, ""), "%6.2f%% of %-16s",
			    pct.number, rate->accesses_title)
			->precise = true;
		report_show(report_number(line, rate->mpki_id, " ", mpki, 2, ""),
			    "%8.2f per 1,000 instructions", mpki.number)
			->precise = true;
	}

	struct report *line = report_line(section, NULL, "Cycles");

	line->hidden = !value_known(lost);
	report_metric(line, "estimated_cycles_lost", "", lost, FORMAT_COUNT, "");
	report_metric(line, "estimated_cycles", " lost of ", cycles, FORMAT_COUNT, ", by estimate");
}

/* Returns the share of the cycles lost, or of the instructions if none were lost. */
static double share_pct(const struct simulation *simulation, const struct sim_counts *counts)
{
	const struct sim_counts *totals = &simulation->totals;

	if (value_or_zero(totals->lost) > 0)
		return 100 * counts->lost.number / totals->lost.number;
	return totals->of[SIM_IR] ? 100 * (double)counts->of[SIM_IR] / (double)totals->of[SIM_IR]
				  : 0;
}

/* JSON has the count of each event. The text has the sums of misses that are priced. */
static void add_counts(struct report *row, const struct simulation *simulation,
		       const struct sim_counts *counts)
{
	static const char *const titles[SIM_PENALTY_COUNT] = { "L1MISS", "LLMISS", "MISPRD" };

	for (enum sim_event event = 0; event < SIM_EVENT_COUNT; event++)
		add_count(row, NULL, simulation, counts, event);
	report_number(row, NULL, "SHARE", value_measured(share_pct(simulation, counts)), 1, "%");
	report_metric(row, "estimated_cycles_lost", "~LOST", report_unmarked(counts->lost),
		      FORMAT_COUNT, "");
	report_metric(row, NULL, "INSTR", value_measured((double)counts->of[SIM_IR]), FORMAT_COUNT,
		      "");
	for (size_t penalty = 0; penalty < SIM_PENALTY_COUNT; penalty++) {
		const struct value sum =
			simulation_sum(simulation, counts, sim_penalty_events[penalty]);

		report_metric(row, NULL, titles[penalty], report_unmarked(sum), FORMAT_COUNT, "");
	}
}

static void add_line(struct report *array, const void *subject, size_t index)
{
	const struct sim_function *function = subject;
	const struct sim_line *line = function->lines[index];
	struct report *row = report_row(array, REPORT_ITEM);

	row->hidden = line->number == 0;
	report_integer(row, "line", NULL, (int64_t)line->number, line->number > 0);
	report_text(row, "source", NULL, line->source);
	add_counts(row, function->simulation, &line->counts);
	report_words(row, NAME_TITLE, "  line %" PRIu64 "%s%s", line->number,
		     line->source ? ": " : "", line->source ? line->source : "");
}

static void add_function(struct report *table, const void *subject, size_t index)
{
	const struct simulation *simulation = subject;
	const struct sim_function *function = simulation->functions[index];
	struct report *row = report_row(table, REPORT_ITEM);
	size_t shown = 0;

	report_text(row, "name", NULL, function->name);
	report_text(row, "file", NULL, function->file);
	add_counts(row, simulation, &function->counts);
	if (strcmp(function->file, NO_FILE) == 0)
		report_text(row, NULL, NAME_TITLE, function->name);
	else
		report_words(row, NAME_TITLE, "%s (%s%s)", function->name, basename(function->file),
			     function->source_is_newer ? ", changed since the run" : "");
	while (shown < function->line_count && shown < SIM_ANNOTATED_LINES &&
	       share_pct(simulation, &function->lines[shown]->counts) >= MIN_LINE_PCT)
		shown++;
	report_generate(
		report_array(row, "lines"),
		(struct generated_members){ add_line, function, function->line_count, shown });
}

static void add_legend(struct report *section, const struct simulation *simulation)
{
	static const struct {
		const char *key, *separator, *cause;
	} costs[SIM_PENALTY_COUNT] = {
		{ "l1_miss", ": ", "an L1 miss" },
		{ "ll_miss", ", ", "a last-level miss" },
		{ "mispredict", " and ", "a mispredict" },
	};
	struct report *line = report_line(section, "costs", "");

	report_words(line, "", "~LOST is an estimate in cycles");
	for (size_t i = 0; i < SIM_PENALTY_COUNT; i++) {
		const bool priced = !(sim_penalty_events[i] & ~simulation->events);
		const struct value cost = priced ? value_measured(simulation->costs[i])
						 : value_absent(QUALITY_UNSUPPORTED);

		report_show(report_number(line, costs[i].key, costs[i].separator, cost, 0, ""),
			    "%.0f for %s", simulation->costs[i], costs[i].cause);
	}
	report_words(line, ". ", "A real CPU prefetches and overlaps misses, so use it to rank.");
	line->hidden = !value_known(simulation->totals.lost);
	if (line->hidden)
		report_words(section, "", "SHARE is of the instructions.");
}

struct report *simulation_report(const struct simulation *simulation)
{
	const size_t shown = simulation->shown_count;
	struct report *report = report_new();

	report_text(report, "origin", NULL, "simulate");
	report_show(report_flag(report, "simulated", "", true),
		    "Simulated by Cachegrind: no figure here was measured in hardware.");
	add_setting(report_section(report, NULL, NULL), simulation);
	add_totals(report_section(report, "totals", NULL), simulation);
	add_metrics(report_section(report, "metrics", NULL), simulation);

	struct report *section = report_section(report, NULL, NULL);

	report_generate(report_table(section, "functions"),
			(struct generated_members){ add_function, simulation, shown, shown });
	if (shown < simulation->function_count)
		report_words(section, "", "... and %zu more (--top)",
			     simulation->function_count - shown);
	section = report_section(report, NULL, NULL);
	add_legend(section, simulation);
	report_notes(section, "notes", "", &simulation->notes);
	return report;
}
