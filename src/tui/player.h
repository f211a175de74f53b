/* Steps through a recording, and shows its samples in a view state. It does not use curses. */
#ifndef STALLTOP_TUI_PLAYER_H
#define STALLTOP_TUI_PLAYER_H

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
	size_t count, position; /* In samples. */
	struct peaks peaks;

	bool playing;
	double speed;
	uint64_t due_ns; /* While playing: when the next sample is, by clock_now_ns(). */

	/* The view and the inspected row for which history was last replayed. */
	enum view_kind view;
	struct row_id inspected;
};

/* Starts paused at the first sample, or at the next or else the previous undamaged one. */
void player_init(struct player *player, const struct tui_options *options,
		 struct view_state *state);

/* Shows a sample, with the history that playing up to it would give. Damaged samples are skipped in
 * the direction of travel. Returns false, and does not move, if none can be read. */
bool player_go(struct player *player, size_t index);

/* Reads the sample again if the view or the inspected row has changed. */
void player_follow_query(struct player *player);

void player_play(struct player *player); /* Starts playing, or applies a new speed. */

/* Returns how long poll() may sleep, or -1 while paused. */
int player_timeout_ms(const struct player *player);

/* Shows the next sample if it is due, and returns whether it did. It pauses at the end. */
bool player_tick(struct player *player);

#endif
