/* Steps through a recording, and shows its samples in a view state. It does not use curses. */
#ifndef STALLTOP_TUI_PLAYER_H
#define STALLTOP_TUI_PLAYER_H

#include "stalltop/base/time_parse.h"
#include "stalltop/record/playback.h"
#include "view_state.h"

#define PEAKS_MAX 9

struct peaks {
	const struct segment *list[PEAKS_MAX]; /* Worst first. */
	size_t count;
};

/* Finds the highest local maxima. It skips small ones, and those close to a higher one. */
struct peaks peaks_find(const struct segment *segments, size_t count);

/* Returns the nearest peak after or before a sample, or NULL. */
const struct segment *peaks_next(const struct peaks *peaks, size_t sample, bool backwards);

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
