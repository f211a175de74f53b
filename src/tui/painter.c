#include "painter.h"

#include <curses.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "layout.h"
#include "stalltop/base/text.h"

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

void pen_set_theme(const struct theme *theme)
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

const char *estimate_mark(struct value value)
{
	return value.quality == QUALITY_ESTIMATED ? "~" : "";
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

struct pen pen_at(struct area area, int line)
{
	const int width = line >= 0 && line < area.height ? area.width : 0;

	return (struct pen){ .x = area.x, .y = area.y + line, .end = area.x + width };
}

int pen_room(const struct pen *pen)
{
	return max_int(pen->end - pen->x, 0);
}

struct pen pen_take(struct pen *pen, int width)
{
	struct pen part = *pen;

	pen->x += clamp_int(width, 0, pen_room(pen));
	part.end = pen->x;
	return part;
}

static void put(struct pen *pen, enum role role, const char *text, int columns)
{
	char fitted[LINE_BYTES];
	const int used = text_fit(fitted, sizeof(fitted), text, columns);

	if (used == 0)
		return;
	attrset(palette[pen->selected][role]);
	mvaddstr(pen->y, pen->x, fitted);
	pen->x += used;
}

bool pen_whole(struct pen *pen, enum role role, const char *text)
{
	if (text_width(text) > pen_room(pen))
		return false;
	put(pen, role, text, pen_room(pen));
	return true;
}

void pen_text(struct pen *pen, enum role role, const char *text)
{
	if (pen_room(pen) == 0 || pen_whole(pen, role, text))
		return;
	put(pen, role, text, pen_room(pen) - 1);
	put(pen, role, glyph_text(GLYPH_CUT), 1);
	pen->x = pen->end;
}

void pen_printf(struct pen *pen, enum role role, const char *format, ...)
{
	char text[LINE_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	pen_text(pen, role, text);
}

bool pen_right(struct pen *pen, enum role role, const char *text)
{
	const int width = text_width(text);
	struct pen part = *pen;

	if (width > pen_room(pen))
		return false;
	pen->end -= width;
	part.x = pen->end;
	put(&part, role, text, width);
	return true;
}

void pen_repeat(struct pen *pen, enum role role, enum glyph glyph, int count)
{
	for (int left = min_int(count, pen_room(pen)); left > 0; left--)
		put(pen, role, glyph_text(glyph), 1);
}

void pen_bar(struct pen *pen, enum role role, double percent, int width)
{
	const int filled = (int)lround(fmin(fmax(percent, 0), 100) * width / 100);

	pen_repeat(pen, role, GLYPH_BAR, filled);
	pen_repeat(pen, ROLE_FADED, GLYPH_BAR_EMPTY, width - filled);
}

void pen_fill(struct pen pen, enum role role)
{
	if (pen_room(&pen) == 0)
		return;
	attrset(A_NORMAL);
	mvhline(pen.y, pen.x, ' ' | palette[pen.selected][role], pen_room(&pen));
}

int pen_parts(struct pen pen, const struct part *parts, size_t count)
{
	struct slot slots[PEN_MAX_PARTS] = { 0 };
	int needed = -1;

	count = count < PEN_MAX_PARTS ? count : PEN_MAX_PARTS;
	for (size_t i = 0; i < count; i++) {
		int width = text_width(parts[i].text);

		if (width == 0)
			continue;
		if (parts[i].max_width > 0)
			width = min_int(width, parts[i].max_width);
		slots[i] = (struct slot){ .need = width + 1, .priority = parts[i].priority };
		needed += width + 2;
	}
	layout_fit(slots, count, pen_room(&pen));
	for (size_t i = 0; i < count; i++) {
		if (slots[i].width > 0) {
			struct pen part = pen_take(&pen, slots[i].need - 1);

			pen_text(&part, parts[i].role, parts[i].text);
			pen_take(&pen, 2);
		}
	}
	return needed;
}

int pen_paragraph(struct area area, int line, enum role role, const char *text)
{
	int lines = 1;
	int used = 0;

	for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
		const size_t length = strcspn(text, " ");
		char word[256];

		text_copy(word, length < sizeof(word) ? length + 1 : sizeof(word), text);
		text += length;

		const int width = text_width(word);

		if (used > 0 && used + width > area.width) {
			lines++;
			used = 0;
		}

		struct pen pen = pen_at(area_indent(area, used), line + lines - 1);

		pen_text(&pen, role, word);
		used += width + 1;
	}
	return lines;
}
