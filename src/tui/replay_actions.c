/* What the keys of a replay do. */
#include "header.h"
#include "panes.h"
#include "prompt.h"
#include "stalltop/base/clock.h"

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
