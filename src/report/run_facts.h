/* What a page says, whatever its format. */
#ifndef STALLTOP_REPORT_RUN_FACTS_H
#define STALLTOP_REPORT_RUN_FACTS_H

#include "stalltop/metric/diagnosis.h"
#include "stalltop/metric/stats.h"
#include "stalltop/report/run_report.h"

struct page_metric {
	const char *id;
	const struct column *column; /* NULL for a plain amount, such as "elapsed_s". */
	struct value value;	     /* Of the average run. */
	struct stats stats;	     /* Over the runs that have a value. */
};

struct page_facts {
	struct page_metric *metrics;
	size_t metric_count;
	struct diagnosis diagnosis;
};

void page_facts_make(struct page_facts *facts, const struct run_input *input);
void page_facts_release(struct page_facts *facts);

/* An absent one if the catalog has no such column. */
const struct page_metric *page_metric(const struct page_facts *facts, const char *id);

#endif
