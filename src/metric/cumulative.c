/* What total() gives: a row's counts, added up over its intervals. */
#include "binding.h"
#include "stalltop/metric/counts.h"
#include "sum.h"

struct cumulative {
	struct sum sum;
};

size_t model_total_count(const struct model *model)
{
	return model->catalog->total_count;
}

struct cumulative *cumulative_new(const struct model *model)
{
	return xcalloc(model_total_count(model), sizeof(struct cumulative));
}

void cumulative_advance(struct cumulative *cumulative, const struct model *model,
			struct counts *counts, struct arena *arena)
{
	const struct catalog *catalog = model->catalog;
	const double cpu_seconds = value_or_zero(counts->figures[FIGURE_CPU_SECONDS]);
	struct value *totals = arena_alloc(arena, catalog->total_count * sizeof(*totals));

	for (size_t i = 0; i < catalog->total_count; i++) {
		const struct symbol *symbol = &catalog->symbols[catalog->totalled[i]];
		const struct value part = symbol->kind == SYMBOL_FIGURE
						  ? counts->figures[symbol->index]
						  : counts->quantities[symbol->index];
		struct sum *sum = &cumulative[i].sum;

		/* Counting begins with the first interval in which the row ran and was counted. */
		if (sum->known_seconds > 0 || value_known(part)) {
			sum_add(sum, part, cpu_seconds);
			totals[i] = sum_result(sum);
		} else {
			totals[i] = part;
		}
	}
	counts->totals = totals;
}
