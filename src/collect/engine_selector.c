/* Chooses the engine that suits the machine's load. The task engine slows only the tasks that it
 * counts, but it scans every process and misses short-lived ones. BPF sees them all without a scan,
 * but slows every context switch on the machine. doc/performance.md has the costs. */
#include "counter_placement.h"

#define SCAN_S_PER_PROCESS 0.9e-6

/* What BPF adds to a context switch. Without a PMU the program reads no counters, only the
 * scheduler's own totals. With one, this is a guess from what software counters cost. */
#define BARE_SWITCH_OVERHEAD_S 0.25e-6
#define SWITCH_OVERHEAD_S 1.5e-6

/* Loading costs 60 ms of CPU and 10 MiB, which a small saving would never repay. */
#define WORTH_LOADING_S 2e-3

/* The machine's busy time is sampled by ticks, so a little of it is always unexplained. */
#define UNSEEN_MIN_CPUS 0.1
#define UNSEEN_MIN_SHARE 0.05
#define UNSEEN_MIN_S 0.04
#define MIN_FORKS 3

/* The task engine has no hardware counts for a process's first interval. That matters if new ones
 * keep doing this share of the work, as under a server that forks for each request. */
#define NEWBORN_MIN_SHARE 0.3
#define NEWBORN_INTERVALS 3

/* BPF is given up once the task engine has looked better for this long. */
#define HYSTERESIS_S 30

static bool bpf_is_better(const struct machine_load *load)
{
	const double overhead_s =
		load->switches * (load->hardware ? SWITCH_OVERHEAD_S : BARE_SWITCH_OVERHEAD_S);
	const double scan_s = load->processes * SCAN_S_PER_PROCESS;
	const bool misses_work = load->unseen_seconds >= UNSEEN_MIN_CPUS * load->seconds &&
				 load->unseen_seconds >= UNSEEN_MIN_SHARE * load->busy_seconds &&
				 load->unseen_seconds >= UNSEEN_MIN_S && load->forks >= MIN_FORKS;

	return misses_work || scan_s - overhead_s >= WORTH_LOADING_S;
}

static bool newborns_work_much(const struct machine_load *load)
{
	return load->hardware && load->forks >= MIN_FORKS &&
	       load->newborn_seconds >= UNSEEN_MIN_CPUS * load->seconds &&
	       load->newborn_seconds >= NEWBORN_MIN_SHARE * load->busy_seconds;
}

bool engine_selector_advance(struct engine_selector *selector, const struct machine_load *load)
{
	const unsigned intervals = newborns_work_much(load) ? selector->newborn_intervals + 1 : 0;

	selector->newborn_intervals = intervals;
	if (bpf_is_better(load) || intervals >= NEWBORN_INTERVALS)
		*selector = (struct engine_selector){ .bpf = true, .newborn_intervals = intervals };
	else if (selector->bpf && (selector->worse_seconds += load->seconds) >= HYSTERESIS_S)
		*selector = (struct engine_selector){ .bpf = false };
	return selector->bpf;
}
