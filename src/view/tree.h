/* Puts rows under their parents. */
#ifndef STALLTOP_VIEW_TREE_H
#define STALLTOP_VIEW_TREE_H

#include "stalltop/view/view.h"

struct row_candidate {
	const struct frame_row *source;
	struct cell key;
	double cpu_seconds;
	bool wanted; /* Otherwise it is listed only if a descendant is. */
	struct branch branch;
};

/* Takes candidates in sort order. Leaves the wanted ones and their ancestors, each before its
 * children, and returns how many those are. One whose parent is missing is a root, and so is one of
 * any cycle. */
size_t tree_arrange(struct row_candidate *candidates, size_t count, bool threads);

#endif
