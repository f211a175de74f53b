/* The columns that a query selects in a view. */
#ifndef STALLTOP_VIEW_LAYOUT_H
#define STALLTOP_VIEW_LAYOUT_H

#include "stalltop/view/query.h"

/* No column is in it twice. */
struct column_layout {
	const struct column *columns[TABLE_MAX_COLUMNS];
	size_t count;
};

void layout_choose(struct column_layout *layout, const struct metrics *metrics,
		   const struct query *query, enum view_kind view, bool hardware);

/* The column that names the rows, or NULL. */
const struct column *layout_label(const struct column_layout *layout, enum view_kind view);

#endif
