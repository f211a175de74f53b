/* What Cachegrind counted, by function and source line, and what the misses may have cost. */
#ifndef STALLTOP_CMD_SIMULATE_SIMULATION_H
#define STALLTOP_CMD_SIMULATE_SIMULATION_H

#include <sys/types.h>

#include "stalltop/base/child.h"
#include "stalltop/report/report.h"

#define SIM_ANNOTATED_LINES 5 /* Source text is read for this many of a function's lines. */
#define SIM_MAX_NAME_BYTES 2048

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
#define SIM_D1_MISSES (SIM_BIT(D1MR) | SIM_BIT(D1MW))
#define SIM_L1_MISSES (SIM_BIT(I1MR) | SIM_D1_MISSES)
#define SIM_LL_MISSES (SIM_BIT(ILMR) | SIM_BIT(DLMR) | SIM_BIT(DLMW))
#define SIM_MISPREDICTS (SIM_BIT(BCM) | SIM_BIT(BIM))

#define SIM_PENALTY_COUNT 3 /* An L1 miss, a last-level miss and a mispredict. */
#define SIM_CACHE_COUNT 3   /* I1, D1 and LL. */

extern const char *const sim_event_names[SIM_EVENT_COUNT];
extern const char *const sim_cache_names[SIM_CACHE_COUNT];
extern const unsigned sim_penalty_events[SIM_PENALTY_COUNT];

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
	const struct simulation *simulation;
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
	unsigned events;		     /* The set that was simulated. */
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

/* Where counts belong. The names must come from simulation_intern(). */
struct sim_location {
	const char *file, *function;
	uint64_t line;
};

/* A command under Cachegrind. Set `signals` to -1, and leave the rest zeroed. */
struct valgrind_run {
	char *directory; /* Each process writes its log and its counts there. */
	struct child *child;
	int signals;
	int status; /* The command's exit status, once it has run. */
	struct arena arena;
};

/* Forks, as child_prepare() does. Close `run` even after a failure. */
int valgrind_prepare(struct valgrind_run *run, char *const program[], struct error *err);

/* Runs the command to its end, and sums its processes into an empty simulation. */
int valgrind_collect(struct valgrind_run *run, struct simulation *simulation, struct error *err);
void valgrind_close(struct valgrind_run *run);

/* Fills an empty simulation from Cachegrind's output file, or for "-" from standard input. An error
 * names the file and the line. After a failure, the simulation can only be freed. */
int simulation_read(struct simulation *simulation, const char *path, struct error *err);
void simulation_free(struct simulation *simulation);

/* Returns a clean copy that lives as long as the simulation. Equal names get the same address. */
const char *simulation_intern(struct simulation *simulation, const char *raw);

/* Adds to a line, its function and the totals. Fails past the limits on their number and size. */
int simulation_add(struct simulation *simulation, const struct sim_location *location,
		   const struct sim_counts *counts, struct error *err);

/* Adds the counts of another process. */
int simulation_merge(struct simulation *sum, const struct simulation *part, struct error *err);

/* Returns the sum of a set of events. It is absent if one of them was not simulated. */
struct value simulation_sum(const struct simulation *simulation, const struct sim_counts *counts,
			    unsigned events);

/* Orders functions and their lines by cycles lost, then by instructions. `top` may be 0 for all. */
void simulation_rank(struct simulation *simulation, const double costs[SIM_PENALTY_COUNT],
		     size_t top);

/* Reads the source text of the costliest lines, if their files can be found. Rank first. */
void simulation_annotate(struct simulation *simulation);

/* The simulation must have been ranked, and must outlive the report. */
struct report *simulation_report(const struct simulation *simulation);

#endif
