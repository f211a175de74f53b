#include "engine_selector.h"

#define SCAN_S_PER_PROCESS 0.9e-6

/* What BPF adds to a context switch. Without a PMU the program reads no counters, only the
 * scheduler's own totals. With one, this is a guess from what software counters cost. */
#define BARE_SWITCH_TAX_S 0.25e-6
#define SWITCH_TAX_S 1.5e-6

/* Loading costs 60 ms of CPU and 10 MiB, which a small saving would never repay. */
#define WORTH_LOADING_S 2e-3

/* The machine's busy time is sampled by ticks, so a little of it is always unexplained. */
#define UNSEEN_MIN_CPUS 0.1
#define UNSEEN_MIN_SHARE 0.05
#define UNSEEN_MIN_S 0.04
#define MIN_FORKS 3

#define PATIENCE_S 30

static bool bpf_is_better(const struct workload *workload)
{
	const double tax_s =
		workload->switches * (workload->hardware ? SWITCH_TAX_S : BARE_SWITCH_TAX_S);
	const double scan_s = workload->processes * SCAN_S_PER_PROCESS;
	const bool misses_work =
		workload->unseen_seconds >= UNSEEN_MIN_CPUS * workload->seconds &&
		workload->unseen_seconds >= UNSEEN_MIN_SHARE * workload->busy_seconds &&
		workload->unseen_seconds >= UNSEEN_MIN_S && workload->forks >= MIN_FORKS;

	return misses_work || scan_s - tax_s >= WORTH_LOADING_S;
}

bool engine_selector_advance(struct engine_selector *selector, const struct workload *workload)
{
	if (bpf_is_better(workload))
		*selector = (struct engine_selector){ .bpf = true };
	else if (selector->bpf && (selector->doubted_seconds += workload->seconds) >= PATIENCE_S)
		*selector = (struct engine_selector){ .bpf = false };
	return selector->bpf;
}
