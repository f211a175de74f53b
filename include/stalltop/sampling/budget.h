/* Bounds the CPU time that stalltop spends on samples, whatever the number of CPUs and tasks. The
 * time is measured, because a sample of new code in a new process costs a hundred of the others. */
#ifndef STALLTOP_SAMPLING_BUDGET_H
#define STALLTOP_SAMPLING_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

/* A sample takes 5 to 10 microseconds from the task that it interrupts, so this period keeps the
 * cost near half a per cent. It is no round number, so that it does not alias with other timers. */
#define SAMPLING_PERIOD_NS 1987000

/* All timers together give no more samples than the first, and no more than the second are kept.
 * These bound the memory for rings and for evidence. */
#define SAMPLING_MAX_PER_S 6000.0
#define SAMPLING_MAX_KEPT_PER_S 1500.0

/* A leaky bucket. Starts zeroed. */
struct sampling_budget {
	double spent_ns; /* The CPU time that the time since has not made up for. */
	bool strained;	 /* The reserve ran out, and has not recovered. The timers should slow down.
			  */
};

void sampling_budget_charge(struct sampling_budget *budget, uint64_t cpu_ns);
void sampling_budget_refill(struct sampling_budget *budget, uint64_t elapsed_ns);

/* Returns the share of a CPU that each program's samples may cost now. It falls as the budget is
 * spent, until the programs that would cost more have equal parts of what there is. */
double sampling_budget_allowance(const struct sampling_budget *budget);

/* Returns whether a program that has no estimate yet may exceed the allowance. */
bool sampling_budget_has_reserve(const struct sampling_budget *budget);

/* Returns whether the timers have to stop, since even dropping their records costs too much. */
bool sampling_budget_is_exhausted(const struct sampling_budget *budget);

#endif
