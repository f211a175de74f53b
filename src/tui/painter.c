/* Draws text, bars and paragraphs with curses. */
#include "painter.h"

#include <curses.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "layout.h"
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

/* By selection and role. Global, like the colour pairs of curses that it refers to. */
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
	enum depth depth = DEPTH_MONO;
	short pair = 1;

	/* Past 256, a terminal takes the numbers for red, green and blue. */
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
	return max_int(painter->end - painter->x, 0);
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
	for (int left = min_int(count, painter_room(painter)); left > 0; left--)
		put(painter, role, glyph_text(glyph), 1);
}

void painter_bar(struct painter *painter, enum role role, double percent, int width)
{
	const int filled = (int)lround(fmin(fmax(percent, 0), 100) * width / 100);

	painter_repeat(painter, role, GLYPH_BAR, filled);
	painter_repeat(painter, ROLE_FADED, GLYPH_BAR_EMPTY, width - filled);
}

void painter_fill(struct painter painter, enum role role)
{
	if (painter_room(&painter) == 0)
		return;
	attrset(A_NORMAL);
	mvhline(painter.y, painter.x, ' ' | palette[painter.selected][role],
		painter_room(&painter));
}

int painter_parts(struct painter painter, const struct part *parts, size_t count)
{
	struct slot slots[PAINTER_MAX_PARTS] = { 0 };
	int needed = -1;

	count = count < PAINTER_MAX_PARTS ? count : PAINTER_MAX_PARTS;
	for (size_t i = 0; i < count; i++) {
		int width = text_width(parts[i].text);

		if (width == 0)
			continue;
		if (parts[i].max_width > 0)
			width = min_int(width, parts[i].max_width);
		slots[i] = (struct slot){ .need = width + 1, .priority = parts[i].priority };
		needed += width + 2;
	}
	layout_fit(slots, count, painter_room(&painter));
	for (size_t i = 0; i < count; i++) {
		if (slots[i].width > 0) {
			struct painter part = painter_take(&painter, slots[i].need - 1);

			painter_text(&part, parts[i].role, parts[i].text);
			painter_take(&painter, 2);
		}
	}
	return needed;
}

int painter_paragraph(struct area area, int line, enum role role, const char *text)
{
	char *wrapped = wrap_text(text, area.width);
	int count = 0;

	for (char *rest = wrapped, *next; (next = strsep(&rest, "\n")); count++) {
		struct painter painter = painter_at(area, line + count);

		painter_text(&painter, role, next);
	}
	free(wrapped);
	return count;
}
