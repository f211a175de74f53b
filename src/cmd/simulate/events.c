/* Cachegrind's events, and the figures that follow from them. */
#include "simulation.h"

#define DATA_ACCESSES (SIM_BIT(DR) | SIM_BIT(DW))
#define D1_MISSES (SIM_BIT(D1MR) | SIM_BIT(D1MW))
#define L1_MISSES (SIM_BIT(I1MR) | D1_MISSES)
#define LL_MISSES (SIM_BIT(ILMR) | SIM_BIT(DLMR) | SIM_BIT(DLMW))
#define BRANCHES (SIM_BIT(BC) | SIM_BIT(BI))
#define MISPREDICTS (SIM_BIT(BCM) | SIM_BIT(BIM))

const char *sim_event_name(enum sim_event event)
{
	static const char *const names[SIM_EVENT_COUNT] = {
		"Ir",	"I1mr", "ILmr", "Dr",  "D1mr", "DLmr", "Dw",
		"D1mw", "DLmw", "Bc",	"Bcm", "Bi",   "Bim",
	};

	return names[event];
}

const char *sim_cache_name(enum sim_cache cache)
{
	static const char *const names[SIM_CACHE_COUNT] = { "I1", "D1", "LL" };

	return names[cache];
}

unsigned sim_penalty_events(enum sim_penalty penalty)
{
	static const unsigned events[SIM_PENALTY_COUNT] = { L1_MISSES, LL_MISSES, MISPREDICTS };

	return events[penalty];
}

const struct sim_rate *sim_rate_at(size_t index)
{
	/* The IDs and their meanings are those of the live table. So the last level's rate is a
	 * share of the accesses that reach it, whereas Cachegrind divides by all accesses. */
	static const struct sim_rate rates[] = {
		{ "l1i_miss_pct", "l1i_mpki", "I1 misses", "fetches", SIM_BIT(I1MR), SIM_BIT(IR) },
		{ "l1d_miss_pct", "l1d_mpki", "D1 misses", "reads and writes", D1_MISSES,
		  DATA_ACCESSES },
		{ "llc_miss_pct", "llc_mpki", "LL misses", "L1 misses", LL_MISSES, L1_MISSES },
		{ "branch_miss_pct", "branch_mpki", "Mispredicts", "branches", MISPREDICTS,
		  BRANCHES },
	};

	return index < ARRAY_LENGTH(rates) ? &rates[index] : NULL;
}

struct value simulation_sum(const struct simulation *simulation, const struct sim_counts *counts,
			    unsigned events)
{
	double sum = 0;

	if (events & ~simulation->events)
		return value_absent(QUALITY_UNSUPPORTED);
	for (enum sim_event event = 0; event < SIM_EVENT_COUNT; event++)
		if (events & 1U << event)
			sum += (double)counts->of[event];
	return (struct value){ sum, QUALITY_ESTIMATED };
}

static struct value ratio(const struct simulation *simulation, unsigned above, unsigned below,
			  double scale)
{
	const struct value part = simulation_sum(simulation, &simulation->totals, above);
	const struct value whole = simulation_sum(simulation, &simulation->totals, below);

	if (!value_known(part) || !value_known(whole))
		return value_absent(QUALITY_UNSUPPORTED);
	if (whole.number == 0)
		return value_absent(QUALITY_TOO_FEW);
	return (struct value){ scale * part.number / whole.number, QUALITY_ESTIMATED };
}

struct value simulation_pct(const struct simulation *simulation, const struct sim_rate *rate)
{
	return ratio(simulation, rate->misses, rate->accesses, 100);
}

struct value simulation_mpki(const struct simulation *simulation, const struct sim_rate *rate)
{
	return ratio(simulation, rate->misses, SIM_BIT(IR), 1000);
}

struct value simulation_cycles(const struct simulation *simulation)
{
	struct value cycles = simulation->totals.lost;

	if (value_known(cycles))
		cycles.number += (double)simulation->totals.of[SIM_IR];
	return cycles;
}

struct value simulation_cost(const struct simulation *simulation, enum sim_penalty penalty)
{
	if (sim_penalty_events(penalty) & ~simulation->events)
		return value_absent(QUALITY_UNSUPPORTED);
	return (struct value){ simulation->costs[penalty], QUALITY_ESTIMATED };
}
