/* Seeks in a recording, plays it at its recorded pace, and finds its worst stalls. */
#include "player.h"

#include <math.h>

#include "stalltop/base/clock.h"

#define MIN_STALLED_CPUS 0.1
#define MIN_SHARE_OF_WORST 0.25

/* Peaks are at least 1/30 of the recording apart, so that one incident does not take all marks. */
#define SEPARATION_PARTS 30

static double height_of(const struct segment *segment)
{
	return value_known(segment->worst_stalled_cpus) ? segment->worst_stalled_cpus.number : -1;
}

static size_t distance(size_t a, size_t b)
{
	return a > b ? a - b : b - a;
}

/* Where neighbours are equally high, the first one counts. */
static bool is_local_maximum(const struct segment *segments, size_t count, size_t index)
{
	const double height = height_of(&segments[index]);

	return (index == 0 || height > height_of(&segments[index - 1])) &&
	       (index + 1 == count || height >= height_of(&segments[index + 1]));
}

static bool is_apart(const struct peaks *peaks, const struct segment *segment, size_t separation)
{
	for (size_t i = 0; i < peaks->count; i++)
		if (distance(peaks->list[i]->worst, segment->worst) <= separation)
			return false;
	return true;
}

struct peaks peaks_find(const struct segment *segments, size_t count)
{
	const size_t samples = count ? segments[count - 1].first + segments[count - 1].count : 0;
	struct peaks peaks = { 0 };
	double least = MIN_STALLED_CPUS;

	while (peaks.count < PEAKS_MAX) {
		const struct segment *best = NULL;

		for (size_t i = 0; i < count; i++)
			if (height_of(&segments[i]) >= least &&
			    (!best || height_of(&segments[i]) > height_of(best)) &&
			    is_local_maximum(segments, count, i) &&
			    is_apart(&peaks, &segments[i], samples / SEPARATION_PARTS))
				best = &segments[i];
		if (!best)
			break;
		peaks.list[peaks.count++] = best;
		least = fmax(least, MIN_SHARE_OF_WORST * height_of(best));
	}
	return peaks;
}

const struct segment *peaks_next(const struct peaks *peaks, size_t sample, bool backwards)
{
	const struct segment *nearest = NULL;

	for (size_t i = 0; i < peaks->count; i++) {
		const size_t worst = peaks->list[i]->worst;

		if ((backwards ? worst < sample : worst > sample) &&
		    (!nearest || distance(worst, sample) < distance(nearest->worst, sample)))
			nearest = peaks->list[i];
	}
	return nearest;
}

static const struct snapshot *read_sample(const struct player *player, size_t index)
{
	return playback_read(player->playback, index, player->state->query.view == VIEW_THREADS);
}

static void replay_history(struct player *player, size_t index, uint64_t wall_time_ns)
{
	view_state_forget(player->state);
	for (size_t i = analysis_warm_up_start(player->playback, index, wall_time_ns); i < index;
	     i++) {
		const struct snapshot *snapshot = read_sample(player, i);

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
	while (index < player->count && !(snapshot = read_sample(player, index)))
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
		.count = playback_count(options->playback),
		.position = options->first_sample,
		.speed = 1,
	};
	player->segments = playback_segments(options->playback, &player->segment_count);
	player->peaks = peaks_find(player->segments, player->segment_count);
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
