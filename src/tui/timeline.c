/* Draws a replay's status line and its timeline of stalled CPU time. */
#include "timeline.h"

#include <math.h>
#include <stdlib.h>

#include "header.h"
#include "stalltop/base/clock.h"

#define STATUS_MIN_LINES 3 /* Of the area. */
#define TRACK_MIN_LINES 9
#define LABELS_MIN_WIDTH 60
#define MIN_CEILING_CPUS 1.0 /* So that a quiet recording looks quiet. */
#define DAY_NS (86400 * NS_PER_S)

/* Scales an index among `from` places to one among `to`, keeping both ends. */
static size_t rescale(size_t place, size_t from, size_t to)
{
	return from > 1 ? (place * (to - 1) + (from - 1) / 2) / (from - 1) : 0;
}

static void draw_status(const struct player *player, struct painter painter)
{
	const struct table *table = player->state->table;
	char time[CLOCK_TEXT_SIZE] = "";
	char place[PHRASE_SIZE];
	char state[PHRASE_SIZE];

	if (table)
		header_time(table->snapshot->wall_time_ns, TIME_IN_FULL, time);
	snprintf(place, sizeof(place), "sample %zu of %zu", player->position + 1, player->count);
	snprintf(state, sizeof(state), player->speed == 1 ? "%s" : "%s %gx",
		 player->playing ? "playing" : "paused", player->speed);

	const struct part parts[] = {
		{ " REPLAY ", ROLE_TAB, 5, 0 },
		{ playback_machine(player->playback)->hostname, ROLE_STRONG, 1, HOST_MAX_WIDTH },
		{ time, ROLE_STRONG, 4, 0 },
		{ place, ROLE_TEXT, 3, 0 },
		{ state, player->playing ? ROLE_GOOD : ROLE_NOTE, 2, 0 },
	};

	painter_parts(painter, parts, ARRAY_LENGTH(parts));
}

/* Returns the highest stalled CPU time within each cell. The caller frees the array. */
static struct value *measure_cells(const struct player *player, size_t cells)
{
	size_t count;
	const struct segment *segments = playback_segments(player->playback, &count);
	struct value *heights = xcalloc(cells, sizeof(*heights));

	for (size_t cell = 0; cell < cells; cell++)
		heights[cell] = value_absent(QUALITY_PENDING);
	for (const struct segment *segment = segments; segment < segments + count; segment++) {
		const struct value stalled = segment->worst_stalled_cpus;
		const size_t first = rescale(segment->first, player->count, cells);
		const size_t end = segment + 1 < segments + count
					   ? rescale(segment[1].first, player->count, cells)
					   : cells;

		for (size_t cell = first; cell < cells && (cell == first || cell < end); cell++)
			if (value_known(stalled) &&
			    (!value_known(heights[cell]) || stalled.number > heights[cell].number))
				heights[cell] = stalled;
	}
	return heights;
}

static const struct segment *peak_in(const struct player *player, size_t cell, size_t cells)
{
	for (size_t i = 0; i < player->peaks.count; i++)
		if (rescale(player->peaks.list[i]->worst, player->count, cells) == cell)
			return player->peaks.list[i];
	return NULL;
}

static void draw_track(const struct player *player, struct painter painter)
{
	const size_t cells = (size_t)painter_room(&painter);
	const double worst =
		player->peaks.count > 0 ? player->peaks.list[0]->worst_stalled_cpus.number : 0;
	const double ceiling = fmax(worst, MIN_CEILING_CPUS);
	struct value *heights = measure_cells(player, cells);

	for (size_t cell = 0; cell < cells; cell++) {
		const double share = fmin(fmax(heights[cell].number / ceiling, 0), 1);

		if (cell == rescale(player->position, player->count, cells))
			painter_repeat(&painter, ROLE_TAB, GLYPH_PLAYHEAD, 1);
		else if (peak_in(player, cell, cells))
			painter_text(&painter, ROLE_ALARM, MARK_PEAK);
		else if (!value_known(heights[cell]))
			painter_repeat(&painter, ROLE_FADED, GLYPH_BAR_EMPTY, 1);
		else
			painter_repeat(&painter, ROLE_BAR,
				       GLYPH_SPARK + (int)lround(share * (SPARK_LEVELS - 1)), 1);
	}
	free(heights);
}

static void draw_ends(const struct player *player, struct painter *painter)
{
	size_t count;
	const struct segment *segments = playback_segments(player->playback, &count);
	const struct time_period period = player_period(player);
	const enum time_form form =
		period.to_ns >= period.from_ns + DAY_NS ? TIME_OF_YEAR : TIME_OF_DAY;
	char time[CLOCK_TEXT_SIZE];

	painter_printf(painter, ROLE_MUTED, "%s ", header_time(segments[0].from_ns, form, time));
	painter_right(painter, ROLE_MUTED, header_time(segments[count - 1].to_ns, form, time));
	painter->end--;
}

int timeline_draw(struct ui *ui, struct area area)
{
	struct painter painter = painter_at(area, 1);

	ui->track = (struct area){ 0 };
	if (area.height < STATUS_MIN_LINES)
		return 0;
	draw_status(&ui->player, painter_at(area, 0));
	if (area.height < TRACK_MIN_LINES)
		return 1;
	if (area.width >= LABELS_MIN_WIDTH)
		draw_ends(&ui->player, &painter);
	ui->track = (struct area){ painter.x, painter.y, painter_room(&painter), 1 };
	draw_track(&ui->player, painter);
	return 2;
}

bool timeline_click(struct ui *ui, int x, int y)
{
	if (!area_contains(ui->track, x, y))
		return false;

	struct player *player = &ui->player;
	const size_t cell = (size_t)(x - ui->track.x), cells = (size_t)ui->track.width;
	const struct segment *peak = peak_in(player, cell, cells);

	player_go(player, peak ? peak->worst : rescale(cell, cells, player->count));
	return true;
}
