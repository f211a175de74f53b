/* The metrics and the diagnosis of a set of runs. */
#ifndef STALLTOP_REPORT_RUN_FACTS_H
#define STALLTOP_REPORT_RUN_FACTS_H

#include "stalltop/metric/diagnosis.h"
#include "stalltop/metric/stats.h"
#include "stalltop/report/run_report.h"

/* The first metrics are plain amounts, which no column describes. */
enum run_amount {
	RUN_ELAPSED,
	RUN_CPU,
	RUN_SYS,
	RUN_FAULTS,
	RUN_SWITCHES,
	RUN_MIGRATIONS,
	RUN_AMOUNT_COUNT
};

struct run_metric {
	const char *key;	     /* In JSON. */
	const struct column *column; /* NULL for a plain amount. */
	struct value value;	     /* Of the average run. */
	struct stats stats;	     /* Over the runs that have a value. */
};

struct run_facts {
	struct run_metric *listed;
	size_t listed_count;
	struct diagnosis diagnosis;
	struct arena arena;
};

void run_facts_make(struct run_facts *facts, const struct run_input *input);
void run_facts_release(struct run_facts *facts);

/* The value is absent if the column needs a figure that only the live table has. */
const struct run_metric *run_facts_column(const struct run_facts *facts,
					  const struct column *column);

#endif
