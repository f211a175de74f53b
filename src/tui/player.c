/* Seeks in a recording, and plays it at its recorded pace. */
#include "player.h"

#include <math.h>

#include "stalltop/base/clock.h"

static void replay_history(struct player *player, size_t index, uint64_t wall_time_ns)
{
	view_state_forget(player->state);
	for (size_t i = analysis_warm_up_start(player->playback, index, wall_time_ns); i < index;
	     i++) {
		const struct snapshot *snapshot = playback_snapshot(player->playback, i);

		if (snapshot)
			view_state_show(player->state, snapshot);
		snapshot_release(snapshot);
	}
	player->view = player->state->query.view;
	player->inspected = player->state->query.cursor.inspected;
}

static uint64_t pause_ns(const struct player *player)
{
	const double recorded_s = ns_to_seconds(player->state->table->snapshot->interval_ns);

	return (uint64_t)(fmin(recorded_s, INTERVAL_MAX_S) / player->speed * (double)NS_PER_S);
}

bool player_go(struct player *player, size_t index)
{
	const bool backwards = index < player->position;
	const struct snapshot *snapshot = NULL;

	/* Going back from 0 wraps around, which ends the search too. */
	while (index < player->count && !(snapshot = playback_snapshot(player->playback, index)))
		index = backwards ? index - 1 : index + 1;
	if (!snapshot)
		return false;
	if (index != player->position + 1)
		replay_history(player, index, snapshot->wall_time_ns);
	view_state_show(player->state, snapshot);
	snapshot_release(snapshot);
	player->position = index;
	player->due_ns = clock_now_ns() + pause_ns(player);
	return true;
}

void player_init(struct player *player, const struct tui_options *options, struct view_state *state)
{
	*player = (struct player){
		.playback = options->playback,
		.state = state,
		.count = options->playback->count,
		.position = options->first_sample,
		.speed = 1,
	};
	player->peaks = peaks_find(player->playback->segments, player->playback->segment_count);
	if (!player_go(player, player->position) && player->position > 0)
		player_go(player, player->position - 1);
}

void player_follow_query(struct player *player)
{
	const struct query *query = &player->state->query;

	if (query->view != player->view ||
	    row_id_compare(&query->cursor.inspected, &player->inspected) != 0)
		player_go(player, player->position);
}

void player_play(struct player *player)
{
	player->playing = player->state->table != NULL;
	if (player->playing)
		player->due_ns = clock_now_ns() + pause_ns(player);
}

int player_timeout_ms(const struct player *player)
{
	if (!player->playing)
		return -1;

	const uint64_t now_ns = clock_now_ns();

	return player->due_ns > now_ns ? (int)((player->due_ns - now_ns) / NS_PER_MS) + 1 : 0;
}

bool player_tick(struct player *player)
{
	if (player_timeout_ms(player) != 0)
		return false;

	const uint64_t was_due_ns = player->due_ns;
	const bool moved = player_go(player, player->position + 1);
	const uint64_t on_pace_ns = was_due_ns + pause_ns(player);

	/* Keep the pace despite the time spent reading, but do not catch up after a suspension. */
	if (on_pace_ns > clock_now_ns())
		player->due_ns = on_pace_ns;
	player->playing = moved && player->position + 1 < player->count;
	return moved;
}
