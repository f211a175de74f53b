/* Evaluates columns and rules for one row at a time, and caches each result for that row. */
#include <math.h>
#include <stdlib.h>

#include "binding.h"

struct evaluator *evaluator_new(const struct metrics *metrics)
{
	const size_t count = metrics->catalog->symbol_names.count;
	struct evaluator *evaluator = xcalloc(1, sizeof(*evaluator) + count * sizeof(struct memo));

	evaluator->metrics = metrics;
	return evaluator;
}

void evaluator_free(struct evaluator *evaluator)
{
	free(evaluator);
}

void evaluator_select_judged(struct evaluator *evaluator, const struct counts *counts,
			     const struct verdict_result *shown)
{
	evaluator->counts = counts;
	evaluator->shown =
		shown && (shown->verdict || shown->quality >= QUALITY_TOO_FEW) ? shown : NULL;
	evaluator->selection++;
}

void evaluator_select(struct evaluator *evaluator, const struct counts *counts)
{
	evaluator_select_judged(evaluator, counts, NULL);
}

static struct value waste_of(struct evaluator *evaluator, struct verdict_result result)
{
	if (!result.verdict)
		return value_absent(result.quality);
	if (!result.verdict->waste)
		return (struct value){ 0, result.verdict->flagged ? QUALITY_UNSUPPORTED
								  : result.quality };

	const struct value waste = formula_eval(result.verdict->waste, evaluator_symbol, evaluator);

	return (struct value){ fmin(fmax(waste.number, 0), 100), waste.quality };
}

static struct value verdict_waste(struct evaluator *evaluator)
{
	if (evaluator->in_waste)
		return value_absent(QUALITY_UNSUPPORTED);
	evaluator->in_waste = true;

	const struct value waste = waste_of(
		evaluator, evaluator->shown ? *evaluator->shown : evaluator_judge(evaluator));

	evaluator->in_waste = false;
	return waste;
}

static bool is_exact_run(const struct counts *counts)
{
	return counts->whole_run && counts->quantities[LEADER_CYCLES].quality == QUALITY_MEASURED &&
	       counts->quantities[LEADER_INSTRUCTIONS].quality == QUALITY_MEASURED;
}

struct value evaluator_symbol(void *context, size_t index)
{
	struct evaluator *evaluator = context;
	const struct symbol *symbol = &evaluator->metrics->catalog->symbols[index];
	struct memo *memo = &evaluator->memos[index];

	switch (symbol->kind) {
	case SYMBOL_FIGURE:
		return evaluator->counts->figures[symbol->index];
	case SYMBOL_MEASURED_SECONDS:
		return evaluator->counts->measured_seconds;
	case SYMBOL_SECONDS:
		return value_measured(evaluator->counts->seconds);
	case SYMBOL_KERNEL_MODE:
		return value_measured(evaluator->counts->kernel_mode);
	case SYMBOL_EXACT_RUN:
		return value_measured(is_exact_run(evaluator->counts));
	case SYMBOL_VERDICT_WASTE:
		return verdict_waste(evaluator);
	case SYMBOL_LIMIT:
		return value_measured(evaluator->counts->limited_by.limit == symbol->index);
	case SYMBOL_QUANTITY:
		if (evaluator->metrics->symbols[index].formula) /* It is given, or unsupported. */
			break;
		return evaluator->counts->quantities[symbol->index];
	case SYMBOL_TOTAL:
		if (!evaluator->counts->totals)
			return evaluator_symbol(evaluator, index - 1);
		return symbol->index == NAME_NONE ? value_absent(QUALITY_UNSUPPORTED)
						  : evaluator->counts->totals[symbol->index];
	case SYMBOL_MACHINE:
	case SYMBOL_TERM:
	case SYMBOL_COLUMN:
		break;
	}
	if (memo->selection != evaluator->selection) {
		memo->value = formula_eval(evaluator->metrics->symbols[index].formula,
					   evaluator_symbol, evaluator);
		memo->selection = evaluator->selection;
	}
	return memo->value;
}

struct value evaluator_column(struct evaluator *evaluator, const struct column *column)
{
	const size_t symbol = evaluator->metrics->catalog->columns[column->index].symbol;

	return symbol == NAME_NONE ? value_absent(QUALITY_UNSUPPORTED)
				   : evaluator_symbol(evaluator, symbol);
}

bool evaluator_warns(struct evaluator *evaluator, const struct column *column)
{
	const struct formula *warn = evaluator->metrics->catalog->columns[column->index].warn;

	return warn && formula_holds(formula_eval(warn, evaluator_symbol, evaluator));
}

struct verdict_result evaluator_judge(struct evaluator *evaluator)
{
	const struct catalog *catalog = evaluator->metrics->catalog;
	struct value outcome = value_absent(QUALITY_UNSUPPORTED);

	for (size_t i = 0; i < catalog->rule_names.count; i++) {
		const struct rule *rule = &catalog->rules[i];
		const struct value holds =
			formula_eval(evaluator->metrics->rules[i], evaluator_symbol, evaluator);

		if (formula_holds(holds))
			return (struct verdict_result){ rule->verdict, rule->reason, holds.quality,
							false, rule->stays };
		/* A rule that is false by measurement does not explain the lack of a verdict. */
		if (holds.quality != QUALITY_UNSUPPORTED && holds.quality >= QUALITY_ESTIMATED)
			outcome = holds;
	}
	return (struct verdict_result){ .quality = quality_worst(outcome.quality, QUALITY_TOO_FEW),
					.undecided = outcome.quality == QUALITY_ESTIMATED };
}

bool evaluator_upholds(struct evaluator *evaluator, const struct verdict_result *earlier)
{
	return earlier->stays &&
	       formula_holds(formula_eval(earlier->stays, evaluator_symbol, evaluator));
}

set_mask evaluator_drilldown_rules(struct evaluator *evaluator)
{
	const struct catalog *catalog = evaluator->metrics->catalog;
	set_mask sets = 0;

	for (size_t i = 0; i < catalog->drilldown_rule_names.count; i++)
		if (formula_holds(formula_eval(catalog->drilldown_rules[i].when, evaluator_symbol,
					       evaluator)))
			sets |= catalog->drilldown_rules[i].sets;
	return sets;
}
