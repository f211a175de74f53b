/* The controls of a replay: its status line, its timeline of stalled CPU time, and its keys. */
#include <math.h>

#include "panes.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/time_parse.h"

#define STATUS_MIN_LINES 3 /* Of the area. */
#define TRACK_MIN_LINES 9
#define LABELS_MIN_WIDTH 60
#define MIN_CEILING_CPUS 1.0 /* The least full scale, so a quiet recording looks quiet. */
#define SPEED_MIN 0.125
#define SPEED_MAX 256.0
#define DAY_NS (86400 * NS_PER_S)

/* Scales an index among `from` places to one among `to`, keeping both ends. */
static size_t rescale(size_t place, size_t from, size_t to)
{
	return from > 1 ? (place * (to - 1) + (from - 1) / 2) / (from - 1) : 0;
}

static void draw_status(struct ui *ui, struct painter painter)
{
	const struct player *player = &ui->player;
	const struct table *table = ui->state.table;
	const char *time =
		table ? ui_format_time(ui, table->snapshot->wall_time_ns, TIME_IN_FULL) : "";
	const char *place = ui_format(ui, "sample %zu of %zu", player->position + 1, player->count);
	const char *state = ui_format(ui, player->speed == 1 ? "%s" : "%s %gx",
				      player->playing ? "playing" : "paused", player->speed);
	const struct title_field fields[] = {
		{ " REPLAY ", ROLE_TAB, 5, 0 },
		{ player->playback->header.machine.hostname, ROLE_STRONG, 1, HOST_MAX_WIDTH },
		{ time, ROLE_STRONG, 4, 0 },
		{ place, ROLE_TEXT, 3, 0 },
		{ state, player->playing ? ROLE_GOOD : ROLE_NOTE, 2, 0 },
	};

	painter_title(painter, fields, ARRAY_LENGTH(fields));
}

/* Fills `heights` with the highest stalled CPU time within each cell. */
static void measure_cells(const struct player *player, struct value *heights, size_t cells)
{
	for (size_t cell = 0; cell < cells; cell++)
		heights[cell] = value_absent(QUALITY_PENDING);
	for (size_t i = 0; i < player->playback->segment_count; i++) {
		const struct segment *segment = &player->playback->segments[i];
		const struct value stalled = segment->worst_stalled_cpus;
		const size_t first = rescale(segment->first, player->count, cells);
		const size_t end = i + 1 < player->playback->segment_count
					   ? rescale(segment[1].first, player->count, cells)
					   : cells;

		for (size_t cell = first; cell < cells && (cell == first || cell < end); cell++)
			if (value_known(stalled) &&
			    (!value_known(heights[cell]) || stalled.number > heights[cell].number))
				heights[cell] = stalled;
	}
}

static const struct segment *peak_in(const struct player *player, size_t cell, size_t cells)
{
	for (size_t i = 0; i < player->peaks.count; i++)
		if (rescale(player->peaks.list[i]->worst, player->count, cells) == cell)
			return player->peaks.list[i];
	return NULL;
}

static void draw_track(struct ui *ui, struct painter painter)
{
	const struct player *player = &ui->player;
	const size_t cells = (size_t)painter_room(&painter);
	const double worst =
		player->peaks.count > 0 ? player->peaks.list[0]->worst_stalled_cpus.number : 0;
	const double ceiling = fmax(worst, MIN_CEILING_CPUS);
	struct value *heights = arena_alloc(&ui->scratch, cells * sizeof(*heights));

	measure_cells(player, heights, cells);
	for (size_t cell = 0; cell < cells; cell++) {
		const double share = fmin(fmax(heights[cell].number / ceiling, 0), 1);

		if (cell == rescale(player->position, player->count, cells))
			painter_repeat(&painter, ROLE_TAB, GLYPH_PLAYHEAD, 1);
		else if (peak_in(player, cell, cells))
			painter_text(&painter, ROLE_ALARM, MARK_PEAK);
		else if (!value_known(heights[cell]))
			painter_spark(&painter, SPARK_GAP);
		else
			painter_spark(&painter, (int)lround(share * (SPARK_LEVELS - 1)));
	}
}

/* Returns the times of the first, the current and the last sample. */
static struct time_period period_of(const struct player *player)
{
	const struct table *table = player->state->table;

	return playback_period(player->playback, table ? table->snapshot->wall_time_ns
						       : player->playback->segments[0].from_ns);
}

static void draw_ends(struct ui *ui, struct painter *painter)
{
	const struct segment *first = ui->player.playback->segments;
	const struct segment *last = first + ui->player.playback->segment_count - 1;
	const struct time_period period = period_of(&ui->player);
	const enum time_form form =
		period.to_ns >= period.from_ns + DAY_NS ? TIME_OF_YEAR : TIME_OF_DAY;

	painter_printf(painter, ROLE_MUTED, "%s ", ui_format_time(ui, first->from_ns, form));
	painter_right(painter, ROLE_MUTED, ui_format_time(ui, last->to_ns, form));
	painter->end--;
}

int replay_draw_timeline(struct ui *ui, struct area area)
{
	struct painter painter = painter_at(area, 1);

	ui->timeline = (struct area){ 0 };
	if (area.height < STATUS_MIN_LINES)
		return 0;
	draw_status(ui, painter_at(area, 0));
	if (area.height < TRACK_MIN_LINES)
		return 1;
	if (area.width >= LABELS_MIN_WIDTH)
		draw_ends(ui, &painter);
	ui->timeline = (struct area){ painter.x, painter.y, painter_room(&painter), 1 };
	draw_track(ui, painter);
	return 2;
}

bool replay_click(struct ui *ui)
{
	if (!area_contains(ui->timeline, ui->input.x, ui->input.y))
		return false;

	struct player *player = &ui->player;
	const size_t cell = (size_t)(ui->input.x - ui->timeline.x);
	const size_t cells = (size_t)ui->timeline.width;
	const struct segment *peak = peak_in(player, cell, cells);

	player_go(player, peak ? peak->worst : rescale(cell, cells, player->count));
	return true;
}

static void step(struct ui *ui)
{
	struct player *player = &ui->player;

	player->playing = false;
	if (ui->input.key == '.' && !player_go(player, player->position + 1))
		ui_say(ui, "This is the last sample.");
	if (ui->input.key == ',' &&
	    (player->position == 0 || !player_go(player, player->position - 1)))
		ui_say(ui, "This is the first sample.");
}

static void play_or_pause(struct ui *ui)
{
	struct player *player = &ui->player;

	if (player->playing)
		player->playing = false;
	else if (player->position + 1 < player->count)
		player_play(player);
	else
		ui_say(ui, "This is the last sample. Press { to go to the first.");
}

static void change_speed(struct ui *ui)
{
	const double speed = ui->player.speed * (ui->input.key == '-' ? 0.5 : 2);

	ui->player.speed = fmin(fmax(speed, SPEED_MIN), SPEED_MAX);
	if (ui->player.playing)
		player_play(&ui->player);
}

static void go_to_end(struct ui *ui)
{
	player_go(&ui->player, ui->input.key == '{' ? 0 : ui->player.count - 1);
}

static void go_to_peak(struct ui *ui)
{
	struct player *player = &ui->player;
	const bool backwards = ui->input.key == '[';
	const struct segment *peak = peaks_next(&player->peaks, player->position, backwards);

	player->playing = false;
	if (player->peaks.count == 0)
		ui_say(ui, "No stall is marked: they were slight, or could not be counted.");
	else if (!peak)
		ui_say(ui, "No %s stall is marked.", backwards ? "earlier" : "later");
	else if (player_go(player, peak->worst))
		ui_say(ui, "At this peak %s%.1f CPUs were stalled; at the worst, %s%.1f.",
		       value_mark(peak->worst_stalled_cpus), peak->worst_stalled_cpus.number,
		       value_mark(player->peaks.list[0]->worst_stalled_cpus),
		       player->peaks.list[0]->worst_stalled_cpus.number);
}

static int go_to_time(struct ui *ui, const char *text, struct error *err)
{
	const struct time_period period = period_of(&ui->player);
	uint64_t time_ns;

	if (!text[0])
		return 0;
	if (time_parse(text, period, &time_ns, err) < 0)
		return err->code;
	player_go(&ui->player, playback_find(ui->player.playback, time_ns));
	if (time_ns + NS_PER_S <= period.from_ns)
		ui_say(ui, "The recording starts at %s.",
		       ui_format_time(ui, period.from_ns, TIME_IN_FULL));
	else if (time_ns > period.to_ns)
		ui_say(ui, "The recording ends at %s.",
		       ui_format_time(ui, period.to_ns, TIME_IN_FULL));
	return 0;
}

static void ask_time(struct ui *ui)
{
	ui->player.playing = false;
	prompt_ask(ui, "Go to", "Go", go_to_time);
	ui_say(ui, "Give a time like 14:05, 2026-03-01 14:05:30, +5m or -30s.");
}

const struct action replay_actions[] = {
	{ { ' ' }, "Play", "Play at the recorded pace, or pause", play_or_pause },
	{ { ',' }, "Back", "Go to the previous sample", step },
	{ { '.' }, "Step", "Go to the next sample", step },
	{ { '+', '=', '-' }, NULL, "Play twice or half as fast", change_speed },
	{ { 'g' }, "Go to", "Go to a time; so does a click on the timeline", ask_time },
	{ { ']', '[' }, "Worst", "Go to the next or previous of the worst stalls", go_to_peak },
	{ { '{', '}' }, NULL, "Go to the first or last sample", go_to_end },
	{ .run = NULL },
};
