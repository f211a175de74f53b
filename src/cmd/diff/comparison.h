/* Two saved reports side by side: what moved, whether by chance, and which is better. */
#ifndef STALLTOP_CMD_DIFF_COMPARISON_H
#define STALLTOP_CMD_DIFF_COMPARISON_H

#include "saved.h"
#include "stalltop/report/report.h"

#define COMPARISON_SIGNIFICANCE 0.05
#define COMPARISON_MAX_FUNCTIONS 10

struct change {
	const char *id;
	struct value before, after;
	struct value pct;
	struct value p_value; /* Absent if the noise is unknown. */
};

struct changes {
	struct change *list;
	size_t count;
};

enum better {
	BETTER_UNKNOWN,
	BETTER_NEITHER,
	BETTER_BEFORE,
	BETTER_AFTER
};

struct comparison {
	const struct saved_report *before, *after;
	struct changes metrics;	      /* Those of either report. */
	struct changes functions;     /* Those that changed most, in order. */
	const struct change *decider; /* NULL for BETTER_UNKNOWN. */
	enum better better;
	const char *summary;
	struct notes warnings; /* The conditions that differ between the two. */
	struct arena arena;
};

/* Fails if only one of the reports is simulated. They must outlive the comparison, which is to be
 * released after a failure too. */
int comparison_make(struct comparison *comparison, const struct saved_report *before,
		    const struct saved_report *after, struct error *err);
void comparison_release(struct comparison *comparison);

static inline bool change_is_beyond_noise(const struct change *change)
{
	return value_known(change->p_value) && change->p_value.number < COMPARISON_SIGNIFICANCE;
}

/* Whether a formula over before.ID, after.ID, change.ID and p.ID holds: 1 or 0. Fails with -EINVAL
 * if it is no such formula, and with -ENODATA if it cannot be decided. */
int comparison_test(const struct comparison *comparison, const char *text, struct error *err);

struct report *comparison_report(const struct comparison *comparison);

#endif
