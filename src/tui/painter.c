/* Draws text, bars and paragraphs with curses. */
#include "painter.h"

#include <curses.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/report/wrap.h"

#define LINE_BYTES (COMMAND_MAX_BYTES + 1)

static const struct {
	const char *utf8, *ascii;
} glyphs[GLYPH_COUNT] = {
	[GLYPH_BAR] = { "▇", "#" }, /* Short, so that the bars of two rows do not merge. */
	[GLYPH_METER_WORKING] = { "█", "#" }, [GLYPH_METER_STALLED] = { "▒", "=" },
	[GLYPH_BAR_EMPTY] = { "·", "." },     [GLYPH_DESCENDING] = { "▼", "v" },
	[GLYPH_ASCENDING] = { "▲", "^" },     [GLYPH_POINTER] = { "▸", ">" },
	[GLYPH_CUT] = { "…", "+" },	      [GLYPH_BULLET] = { "•", "*" },
	[GLYPH_PLAYHEAD] = { "◆", "@" },      [GLYPH_SPARK] = { "▁", "_" },
	[GLYPH_SPARK + 1] = { "▂", "," },     [GLYPH_SPARK + 2] = { "▃", "-" },
	[GLYPH_SPARK + 3] = { "▄", ":" },     [GLYPH_SPARK + 4] = { "▅", "=" },
	[GLYPH_SPARK + 5] = { "▆", "+" },     [GLYPH_SPARK + 6] = { "▇", "*" },
	[GLYPH_SPARK + 7] = { "█", "#" },
};

/* Indexed by `selected` and role. It is global because the colour pairs of curses are. */
static attr_t palette[2][ROLE_COUNT];

static attr_t attributes_of(struct style style, short pair)
{
	static const attr_t by_bit[] = { A_BOLD, A_DIM, A_UNDERLINE, A_REVERSE };
	attr_t attributes = A_NORMAL;

	for (size_t bit = 0; bit < ARRAY_LENGTH(by_bit); bit++)
		if (style.emphasis & 1U << bit)
			attributes |= by_bit[bit];
	if (style.foreground == STYLE_DEFAULT_COLOR && style.background == STYLE_DEFAULT_COLOR)
		return attributes;
	if (init_pair(pair, style.foreground, style.background) == OK)
		attributes |= COLOR_PAIR(pair);
	return attributes;
}

void painter_set_theme(const struct theme *theme)
{
	/* Themes leave the background to the terminal, so colour is of no use without that. */
	const bool colored = has_colors() && start_color() == OK && use_default_colors() == OK &&
			     COLORS >= 8 && COLOR_PAIRS > 2 * ROLE_COUNT;
	enum color_depth depth = DEPTH_MONO;
	short pair = 1;

	/* A terminal with more than 256 colours reads colour numbers as RGB values. */
	if (colored)
		depth = COLORS == 256 ? DEPTH_256 : DEPTH_8;
	for (enum role role = 0; role < ROLE_COUNT; role++) {
		palette[false][role] = attributes_of(theme_style(theme, depth, role), pair++);
		palette[true][role] =
			attributes_of(theme_selected_style(theme, depth, role), pair++);
	}
}

const char *glyph_text(enum glyph glyph)
{
	return text_locale_is_utf8() ? glyphs[glyph].utf8 : glyphs[glyph].ascii;
}

bool area_contains(struct area area, int x, int y)
{
	return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

struct area area_below(struct area area, int lines)
{
	lines = clamp_int(lines, 0, area.height);
	return (struct area){ area.x, area.y + lines, area.width, area.height - lines };
}

struct area area_indent(struct area area, int columns)
{
	columns = clamp_int(columns, 0, area.width);
	return (struct area){ area.x + columns, area.y, area.width - columns, area.height };
}

struct painter painter_at(struct area area, int line)
{
	const int width = line >= 0 && line < area.height ? area.width : 0;

	return (struct painter){ .x = area.x, .y = area.y + line, .end = area.x + width };
}

int painter_room(const struct painter *painter)
{
	return MAX(painter->end - painter->x, 0);
}

struct painter painter_take(struct painter *painter, int width)
{
	struct painter part = *painter;

	painter->x += clamp_int(width, 0, painter_room(painter));
	part.end = painter->x;
	return part;
}

static void put(struct painter *painter, enum role role, const char *text, int columns)
{
	char fitted[LINE_BYTES];
	const int used = text_fit(fitted, sizeof(fitted), text, columns);

	if (used == 0)
		return;
	attrset(palette[painter->selected][role]);
	mvaddstr(painter->y, painter->x, fitted);
	painter->x += used;
}

bool painter_whole(struct painter *painter, enum role role, const char *text)
{
	if (text_width(text) > painter_room(painter))
		return false;
	put(painter, role, text, painter_room(painter));
	return true;
}

void painter_text(struct painter *painter, enum role role, const char *text)
{
	if (painter_room(painter) == 0 || painter_whole(painter, role, text))
		return;
	put(painter, role, text, painter_room(painter) - 1);
	put(painter, role, glyph_text(GLYPH_CUT), 1);
	painter->x = painter->end;
}

void painter_line(struct area area, int line, enum role role, const char *text)
{
	struct painter painter = painter_at(area, line);

	painter_text(&painter, role, text);
}

void painter_printf(struct painter *painter, enum role role, const char *format, ...)
{
	char text[LINE_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	painter_text(painter, role, text);
}

bool painter_right(struct painter *painter, enum role role, const char *text)
{
	const int width = text_width(text);
	struct painter part = *painter;

	if (width > painter_room(painter))
		return false;
	painter->end -= width;
	part.x = painter->end;
	put(&part, role, text, width);
	return true;
}

void painter_repeat(struct painter *painter, enum role role, enum glyph glyph, int count)
{
	for (int left = MIN(count, painter_room(painter)); left > 0; left--)
		put(painter, role, glyph_text(glyph), 1);
}

void painter_spark(struct painter *painter, int level)
{
	if (level == SPARK_GAP)
		painter_repeat(painter, ROLE_FADED, GLYPH_BAR_EMPTY, 1);
	else
		painter_repeat(painter, ROLE_BAR, GLYPH_SPARK + level, 1);
}

void painter_fill(struct painter painter, enum role role)
{
	if (painter_room(&painter) == 0)
		return;
	attrset(A_NORMAL);
	mvhline(painter.y, painter.x, ' ' | palette[painter.selected][role],
		painter_room(&painter));
}

struct painter painter_title_bar(struct area area)
{
	struct painter painter = painter_at(area, 0);

	painter.selected = true;
	painter_fill(painter, ROLE_TEXT);
	painter_take(&painter, 1);
	return painter;
}

int painter_title(struct painter painter, const struct title_field *fields, size_t count)
{
	struct layout_column layout[TITLE_MAX_FIELDS] = { 0 };
	int needed = -1;

	count = MIN(count, TITLE_MAX_FIELDS);
	for (size_t i = 0; i < count; i++) {
		int width = text_width(fields[i].text);

		if (fields[i].max_width > 0)
			width = MIN(width, fields[i].max_width);
		layout[i].need = width > 0 ? width + 1 : 0;
		layout[i].priority = fields[i].priority;
		needed += width > 0 ? width + 2 : 0;
	}
	layout_fit(layout, count, painter_room(&painter));
	for (size_t i = 0; i < count; i++) {
		if (layout[i].width > 0) {
			struct painter part = painter_take(&painter, layout[i].need - 1);

			painter_text(&part, fields[i].role, fields[i].text);
			painter_take(&painter, 2);
		}
	}
	return needed;
}

int painter_paragraph(struct area area, int line, enum role role, const char *text)
{
	char *wrapped = wrap_text(text, area.width);
	int count = 0;

	for (char *rest = wrapped, *next; (next = strsep(&rest, "\n")); count++)
		painter_line(area, line + count, role, next);
	free(wrapped);
	return count;
}

int painter_count_lines(int width, const char *text)
{
	return painter_paragraph((struct area){ .width = width }, 0, ROLE_TEXT, text);
}
