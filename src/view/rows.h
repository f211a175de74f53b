/* The rows that a query picks from the row store, in order. */
#ifndef STALLTOP_VIEW_ROWS_H
#define STALLTOP_VIEW_ROWS_H

#include "layout.h"
#include "stalltop/analysis/row_store.h"

/* Starts zeroed. It points into the row store. */
struct row_list {
	struct row *rows;
	size_t count;
	struct cell *cells;
	const struct column *sort; /* As in the table. */
	bool tree;
};

struct row row_of(const struct row_source *source, const struct query *query); /* Without cells. */

/* Replaces what the list held. */
void row_list_build(struct row_list *list, const struct row_store *store, const struct query *query,
		    const struct layout *layout);
void row_list_release(struct row_list *list);

#endif
