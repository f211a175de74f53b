/* Drawing that is clipped, themed and safe for untrusted text. */
#ifndef STALLTOP_TUI_PAINTER_H
#define STALLTOP_TUI_PAINTER_H

#include "layout.h"
#include "spark.h"
#include "theme.h"

#define TITLE_MAX_FIELDS 8

struct area {
	int x, y, width, height;
};

/* Writes along one line, and never at or past `end`. */
struct painter {
	int x, y, end;
	bool selected; /* Draws every role as it looks in the selected row. */
};

/* One phrase of a title line. An empty one takes no room. */
struct title_field {
	const char *text;
	enum role role;
	int priority;  /* The lowest are left out first. */
	int max_width; /* 0 means no limit. */
};

/* Symbols that have an ASCII form for terminals without UTF-8. */
enum glyph {
	GLYPH_BAR,
	GLYPH_METER_WORKING,
	GLYPH_METER_STALLED,
	GLYPH_BAR_EMPTY,
	GLYPH_DESCENDING,
	GLYPH_ASCENDING,
	GLYPH_POINTER,
	GLYPH_CUT,
	GLYPH_BULLET,
	GLYPH_PLAYHEAD,
	GLYPH_SPARK, /* The lowest of its levels. */
	GLYPH_COUNT = GLYPH_SPARK + SPARK_LEVELS
};

/* Call it after curses has started, and before any drawing. */
void painter_set_theme(const struct theme *theme);

const char *glyph_text(enum glyph glyph);

bool area_contains(struct area area, int x, int y);
struct area area_below(struct area area, int lines); /* What is left under its first lines. */
struct area area_indent(struct area area, int columns);

/* A painter for a line outside the area has no room, and so draws nothing. */
struct painter painter_at(struct area area, int line);
int painter_room(const struct painter *painter);

/* Moves past the next `width` columns, and returns a painter for them alone. */
struct painter painter_take(struct painter *painter, int width);

/* Both cut text that does not fit, and end it with a mark. */
void painter_text(struct painter *painter, enum role role, const char *text);
void painter_printf(struct painter *painter, enum role role, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Draws text on one line of an area, in the same way. */
void painter_line(struct area area, int line, enum role role, const char *text);

/* Draws all of the text or none, as numbers need. Returns whether it fitted. */
bool painter_whole(struct painter *painter, enum role role, const char *text);

/* Like painter_whole(), but draws at the right end, and moves `end` to the start of the text. */
bool painter_right(struct painter *painter, enum role role, const char *text);

void painter_repeat(struct painter *painter, enum role role, enum glyph glyph, int count);
void painter_spark(struct painter *painter, int level);	   /* Takes a level or SPARK_GAP. */
void painter_fill(struct painter painter, enum role role); /* Blanks all of its room. */

/* Fills the area's first line like the selected row, and returns a painter for a title there. */
struct painter painter_title_bar(struct area area);

/* Draws the fields that fit, two blanks apart. Returns the width that all of them would need. */
int painter_title(struct painter painter, const struct title_field *fields, size_t count);

/* Wraps `text` at blanks, from `line` of the area on. Returns the number of lines that all of it
 * takes, whether or not they are within the area. */
int painter_paragraph(struct area area, int line, enum role role, const char *text);
int painter_count_lines(int width, const char *text); /* Counts them without drawing. */

#endif
