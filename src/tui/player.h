/* A place in a recording, which it shows in a view state. Knows nothing of curses. */
#ifndef STALLTOP_TUI_PLAYER_H
#define STALLTOP_TUI_PLAYER_H

#include "peaks.h"
#include "stalltop/base/time_parse.h"
#include "view_state.h"

struct player {
	struct playback *playback; /* NULL unless this is a replay. */
	struct view_state *state;
	size_t count, position;
	struct peaks peaks;

	bool playing;
	double speed;
	uint64_t due_ns; /* While playing: when the next sample is, by clock_now_ns(). */

	/* What the view state's history was gathered for. */
	enum view_kind view;
	struct row_id inspected;
};

/* Paused on the first sample asked for, or the nearest after or else before it that is whole. */
void player_init(struct player *player, const struct tui_options *options,
		 struct view_state *state);

/* Shows that sample, with the history that playing up to it would give. Past a damaged one it goes
 * on in the same direction. Returns false, and stays, if there is none. */
bool player_go(struct player *player, size_t index);

/* After a change of the view state's query: reads the sample again if that would add anything. */
void player_follow_query(struct player *player);

/* The times of this sample, the first and the last. */
struct time_period player_period(const struct player *player);

void player_play(struct player *player);
void player_scale_speed(struct player *player, double factor); /* Within limits. */

/* How long poll() may sleep, which is -1 unless it is playing. */
int player_timeout_ms(const struct player *player);

/* Shows the next sample if it is due, and returns whether it did. It pauses at the end. */
bool player_tick(struct player *player);

#endif
