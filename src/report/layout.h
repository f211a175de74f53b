/* What the layout of fields, in canvas.c, shares with that of tables, in table_layout.c. */
#ifndef STALLTOP_REPORT_LAYOUT_H
#define STALLTOP_REPORT_LAYOUT_H

#include "stalltop/report/canvas.h"

#define LAYOUT_MAX_COLUMNS 8 /* Further cells are left out. */
#define LAYOUT_TITLE_SIZE 32

struct table_column {
	enum element_kind kind;
	char title[LAYOUT_TITLE_SIZE];
	bool stretches; /* It is a bar without a fixed length. */
	bool dropped;
	int x, width;
};

/* The columns of one table. */
struct table_layout {
	struct canvas *canvas;
	struct table_column columns[LAYOUT_MAX_COLUMNS];
	size_t count;
};

/* Measures every row, and draws the titles. */
void table_layout_begin(struct table_layout *layout, struct canvas *canvas,
			const struct report *table);

/* A row whose labels are not the titles above it gets a line of titles first. */
void table_layout_draw_row(struct table_layout *layout, const struct report *row);

/* Calls `visit` for each member of `parent` that is not hidden, generated ones included. */
void layout_visit(const struct report *parent,
		  void (*visit)(void *context, const struct report *member), void *context);

/* What people read for a value, with its marks and its unit. The caller frees it. */
char *layout_value_text(const struct report *element);

#endif
