/* Applies the rules of data/limits.ini, which say why a row gets less CPU time than it asks for. */
#include "binding.h"

static const struct limit_info limits[LIMIT_COUNT] = {
	[LIMIT_QUOTA] = { "quota", "! quota", "limited_by_quota", "quota_limits",
			  "quota_still_limits",
			  "The CPU quota of its cgroup, or of one above, stops it. This flags the row." },
	[LIMIT_CPUS] = { "cpus", "  cpus", "limited_by_cpus", "cpus_limit", "cpus_still_limit",
			 "It waits for a CPU: those that it may use are taken by other programs, by "
			 "its own threads or by the hypervisor." },
};

const struct limit_info *limit_info(enum limit limit)
{
	return &limits[limit];
}

int catalog_find_limit_terms(struct catalog *catalog, struct error *err)
{
	for (enum limit limit = LIMIT_QUOTA; limit < LIMIT_COUNT; limit++) {
		struct limit_terms *terms = &catalog->limit_terms[limit];

		terms->when =
			name_list_find(&catalog->symbol_names, limits[limit].when, "term", err);
		terms->stays =
			name_list_find(&catalog->symbol_names, limits[limit].stays, "term", err);
		if (terms->when == NAME_NONE || terms->stays == NAME_NONE)
			return err->code;
	}
	return 0;
}

struct limit_result evaluator_find_limit(struct evaluator *evaluator)
{
	const struct catalog *catalog = evaluator->metrics->catalog;
	enum quality quality = QUALITY_MEASURED;

	for (enum limit limit = LIMIT_QUOTA; limit < LIMIT_COUNT; limit++) {
		const struct value holds =
			evaluator_symbol(evaluator, catalog->limit_terms[limit].when);

		/* A rule compares with a threshold, so the scaling of its inputs does not show. */
		if (formula_holds(holds))
			return (struct limit_result){ limit, QUALITY_MEASURED };
		if (!value_known(holds))
			quality = quality_worst(quality, holds.quality);
	}
	return (struct limit_result){ LIMIT_NONE, quality };
}

bool evaluator_upholds_limit(struct evaluator *evaluator, enum limit limit)
{
	return formula_holds(
		evaluator_symbol(evaluator, evaluator->metrics->catalog->limit_terms[limit].stays));
}
