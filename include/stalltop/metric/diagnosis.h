/* Why a task is as fast or as slow as it is, and what to try, in a form that any output can draw.
 * data/diagnosis.ini and data/advice.ini define the sentences and the tree. */
#ifndef STALLTOP_METRIC_DIAGNOSIS_H
#define STALLTOP_METRIC_DIAGNOSIS_H

#include "stalltop/metric/counts.h"

/* One line of the top-down tree. Children follow their parent. */
struct tree_node {
	const char *label;
	const struct column *column;
	int depth; /* 0 to 2. Those at depth 2 overlap, and need not add up to their parent. */
	struct value share; /* Per cent. */
	bool bottleneck;    /* On the path to the cause. */
};

/* A cache, a TLB or the branch predictor. In a hierarchy, each gets the misses of the previous. */
struct cache_level {
	const char *label;
	bool starts_hierarchy;
	struct value mpki;
	struct value miss_pct;
	bool warn;
};

struct sentences {
	const char **list;
	size_t count;
};

struct diagnosis {
	struct verdict_result verdict_result;
	const char *sentence; /* The finding with its evidence, or why there is none. Never NULL. */
	struct limit_result limited_by;
	const char *limit_sentences; /* What limits it, with the evidence. NULL if nothing does. */
	struct sentences advice;     /* At most three, most promising first. */
	struct sentences caveats;    /* The other ways in which %CPU misleads here. */
	/* How its CPU time divides. The shares add up to 100, and have no column. */
	struct tree_node *parts;
	size_t part_count;
	/* Both lists omit what the CPU cannot count, so either may be empty. */
	struct tree_node *nodes;
	size_t node_count;
	struct cache_level *levels;
	size_t cache_level_count;
	struct arena arena;
};

/* Explains `verdict_result` by the evaluator's selected counts. */
void diagnosis_make(struct diagnosis *diagnosis, struct evaluator *evaluator,
		    struct verdict_result verdict_result);
void diagnosis_release(struct diagnosis *diagnosis);

#endif
