/* The controls of a replay: its status line, its timeline of stalled CPU time, and its keys. */
#include <math.h>
#include <stdlib.h>

#include "panes.h"
#include "stalltop/base/clock.h"
#include "widgets.h"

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

static void step(struct ui *ui, int key)
{
	struct player *player = &ui->player;

	player->playing = false;
	if (key == '.' && !player_go(player, player->position + 1))
		ui_say(ui, "This is the last sample.");
	if (key == ',' && (player->position == 0 || !player_go(player, player->position - 1)))
		ui_say(ui, "This is the first sample.");
}

static void play_or_pause(struct ui *ui, int key)
{
	struct player *player = &ui->player;

	(void)key;
	if (player->playing)
		player->playing = false;
	else if (player->position + 1 < player->count)
		player_play(player);
	else
		ui_say(ui, "This is the last sample. Press { to go to the first.");
}

static void change_speed(struct ui *ui, int key)
{
	player_scale_speed(&ui->player, key == '-' ? 0.5 : 2);
}

static void go_to_end(struct ui *ui, int key)
{
	player_go(&ui->player, key == '{' ? 0 : ui->player.count - 1);
}

static void go_to_peak(struct ui *ui, int key)
{
	struct player *player = &ui->player;
	const struct segment *peak = peaks_next(&player->peaks, player->position, key == '[');

	player->playing = false;
	if (player->peaks.count == 0)
		ui_say(ui, "No stall is marked: they were slight, or could not be counted.");
	else if (!peak)
		ui_say(ui, "No %s stall is marked.", key == '[' ? "earlier" : "later");
	else if (player_go(player, peak->worst))
		ui_say(ui, "At this peak %s%.1f CPUs were stalled; at the worst, %s%.1f.",
		       value_mark(peak->worst_stalled_cpus), peak->worst_stalled_cpus.number,
		       value_mark(player->peaks.list[0]->worst_stalled_cpus),
		       player->peaks.list[0]->worst_stalled_cpus.number);
}

static void go_to_time(struct ui *ui, struct time_period period, uint64_t time_ns)
{
	struct player *player = &ui->player;
	const bool early = time_ns + NS_PER_S <= period.from_ns;
	char time[CLOCK_TEXT_SIZE];

	player_go(player, playback_find(player->playback, time_ns));
	if (early || time_ns > period.to_ns)
		ui_say(ui, "The recording %s at %s.", early ? "starts" : "ends",
		       header_time(early ? period.from_ns : period.to_ns, TIME_IN_FULL, time));
}

static void time_accept(struct ui *ui, int key)
{
	const struct time_period period = player_period(&ui->player);
	struct error err;
	uint64_t time_ns;

	if (prompt_text(ui)[0]) {
		if (time_parse(prompt_text(ui), period, &time_ns, &err) < 0) {
			ui_say(ui, "%s.", err.message);
			return;
		}
		go_to_time(ui, period, time_ns);
	}
	ui_close_pane(ui, key);
}

static void time_prompt_open(struct ui *ui, int key)
{
	static const struct action actions[] = {
		{ { KEY_ENTER }, "Go", NULL, time_accept },
		{ { KEY_ESCAPE }, "Cancel", NULL, ui_close_pane },
		{ .run = NULL },
	};
	static const struct prompt_spec question = { "Go to", actions, NULL };

	(void)key;
	ui->player.playing = false;
	prompt_open(ui, &question, "");
	ui_say(ui, "Give a time like 14:05, 2026-03-01 14:05:30, +5m or -30s.");
}

const struct action replay_actions[] = {
	{ { ' ' }, "Play", "Play at the recorded pace, or pause", play_or_pause },
	{ { ',' }, "Back", "Go to the previous sample", step },
	{ { '.' }, "Step", "Go to the next sample", step },
	{ { '+', '=', '-' }, NULL, "Play twice or half as fast", change_speed },
	{ { 'g' }, "Go to", "Go to a time; so does a click on the timeline", time_prompt_open },
	{ { ']', '[' }, "Worst", "Go to the next or previous of the worst stalls", go_to_peak },
	{ { '{', '}' }, NULL, "Go to the first or last sample", go_to_end },
	{ .run = NULL },
};
