/* What Cachegrind counted, by function and source line, and what the misses may have cost. */
#ifndef STALLTOP_CMD_SIMULATE_SIMULATION_H
#define STALLTOP_CMD_SIMULATE_SIMULATION_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>
#include <time.h>

#include "stalltop/report/report.h"

/* The number of a function's costliest lines whose source text is read. */
#define SIM_ANNOTATED_LINES 5

/* In Cachegrind's order. */
enum sim_event {
	SIM_IR,
	SIM_I1MR,
	SIM_ILMR,
	SIM_DR,
	SIM_D1MR,
	SIM_DLMR,
	SIM_DW,
	SIM_D1MW,
	SIM_DLMW,
	SIM_BC,
	SIM_BCM,
	SIM_BI,
	SIM_BIM,
	SIM_EVENT_COUNT
};

/* A set of events is an unsigned with these bits. */
#define SIM_BIT(event) (1U << SIM_##event)

enum sim_penalty {
	SIM_L1_MISS,
	SIM_LL_MISS,
	SIM_MISPREDICT,
	SIM_PENALTY_COUNT
};

enum sim_cache {
	SIM_I1,
	SIM_D1,
	SIM_LL,
	SIM_CACHE_COUNT
};

struct sim_counts {
	uint64_t of[SIM_EVENT_COUNT];
	struct value lost; /* In cycles. Set by simulation_rank(). */
};

/* All text has been through text_clean(). */
struct sim_line {
	uint64_t number; /* 0 for code without line information. */
	struct sim_counts counts;
	const char *source; /* NULL if it was not read. */
};

/* As in cg_annotate, code that was inlined from another file is a function of its own. */
struct sim_function {
	const char *name, *file;
	struct sim_counts counts;
	struct sim_line **lines;
	size_t line_count;
	bool source_is_newer; /* The file changed after the counts were written. */
	void *line_index;
};

/* Starts zeroed. */
struct simulation {
	const char *subject;		     /* The command line. NULL if it is unknown. */
	const char *caches[SIM_CACHE_COUNT]; /* Their geometry, in Cachegrind's words, or NULL. */
	unsigned events;		     /* Those that were simulated. */
	struct sim_counts totals;
	struct sim_function **functions;
	size_t function_count;
	size_t shown_count; /* Set by simulation_rank(), as are the costs. */
	double costs[SIM_PENALTY_COUNT];
	time_t written; /* 0 if it is unknown. */
	uid_t author;	/* The file's owner, who chose the paths in it; 0 if it is unknown. */
	struct notes notes;

	size_t line_count;
	void *name_index, *function_index;
	struct arena arena;
};

/* How often something missed: as a share of its accesses, and per 1,000 instructions. */
struct sim_rate {
	const char *pct_id, *mpki_id;
	const char *title, *accesses_title;
	unsigned misses, accesses;
};

const char *sim_event_name(enum sim_event event);
const char *sim_cache_name(enum sim_cache cache);
unsigned sim_penalty_events(enum sim_penalty penalty);
const struct sim_rate *sim_rate_at(size_t index); /* NULL past the end. */

/* Fills a new simulation from Cachegrind's output file. A message starts with `name`, which is
 * clean, and the line. After a failure the simulation is fit only to be freed. */
int cachegrind_read(struct simulation *simulation, FILE *in, const char *name, struct error *err);

/* Adds the counts of another process. */
int simulation_merge(struct simulation *sum, const struct simulation *part, struct error *err);

/* Orders functions and their lines by cycles lost, then by instructions. `top` may be 0 for all. */
void simulation_rank(struct simulation *simulation, const double costs[SIM_PENALTY_COUNT],
		     size_t top);

/* After ranking: reads the text of the costliest lines, where their files can be found. */
void simulation_annotate(struct simulation *simulation);

/* The simulation must have been ranked, and must outlive the report. */
struct report *simulation_report(const struct simulation *simulation);

void simulation_free(struct simulation *simulation);

/* These are absent if an event that they need was not simulated. */
struct value simulation_sum(const struct simulation *simulation, const struct sim_counts *counts,
			    unsigned events);
struct value simulation_pct(const struct simulation *simulation, const struct sim_rate *rate);
struct value simulation_mpki(const struct simulation *simulation, const struct sim_rate *rate);
struct value simulation_cost(const struct simulation *simulation, enum sim_penalty penalty);

/* One for each instruction, plus those lost. */
struct value simulation_cycles(const struct simulation *simulation);

#endif
