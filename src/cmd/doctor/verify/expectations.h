/* What expectations.ini says that each workload does to the figures. */
#ifndef STALLTOP_CMD_DOCTOR_VERIFY_EXPECTATIONS_H
#define STALLTOP_CMD_DOCTOR_VERIFY_EXPECTATIONS_H

#include "stalltop/metric/formula.h"
#include "verify.h"

/* The names that a condition can use. */
enum operand {
	OPERAND_SEEN,
	OPERAND_BASELINE,
	OPERAND_COUNT
};

struct expectation {
	const char *id, *reason;
	uint64_t workloads; /* Bit n stands for workload n. */
	const char *except; /* Names of cores that it does not apply to. May be NULL. */
	const char *figure_text, *expected_text;
	const struct formula *figure;	 /* Its names are indexes of columns. */
	const struct formula *condition; /* NULL if verdicts are expected. */
	uint64_t verdicts;		 /* Bit n stands for verdict n of the catalog. */
};

/* Starts zeroed. */
struct expectations {
	struct expectation *items;
	size_t count;
};

/* The caller frees `items`, even after a failure. All else lives in `arena`. */
int expectations_load(struct expectations *expectations, const struct catalog *catalog,
		      struct arena *arena, struct error *err);

bool expectation_allows(const struct expectation *expectation, const struct catalog *catalog,
			const struct verdict *verdict);

#endif
