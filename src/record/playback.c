/* Decodes a recording's segments on request, and caches the last two. */
#include "stalltop/record/playback.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lines.h"
#include "stalltop/base/clock.h"
#include "zstd_frame.h"

/* With two, stepping back and forth between neighbouring frames decodes each only once. */
#define CACHED_FRAMES 2

struct decoded_segment {
	const struct segment *segment;			     /* NULL if the slot is empty. */
	const struct snapshot *snapshots[FRAME_MAX_SAMPLES]; /* NULL where damaged. */
	size_t count;
};

static struct line_reader reader_of(const struct segment *segment)
{
	return (struct line_reader){ .fd = segment->fd, .offset = segment->offset };
}

/* Takes the header of the first frame whose checksum is right. */
static int find_header(struct playback *playback, struct error *err)
{
	int result = error_set(err, -ENODATA, "it holds no whole sample");

	if (playback->segment_count == 0 && playback->warning_count > 0)
		return error_set(err, result,
				 "it is cut short or damaged, and holds no whole sample");
	for (size_t i = 0; i < playback->segment_count; i++) {
		struct line_reader reader = reader_of(&playback->segments[i]);
		struct error refusal = { 0 };

		result = line_reader_next(&reader, err);
		line_decode_header(reader.json, &playback->header, &refusal);
		while (result > 0)
			result = line_reader_next(&reader, err);
		line_reader_release(&reader);
		if (result == 0)
			*err = refusal;
		if (result == 0 || result == -E2BIG)
			return err->code;
		error_prefix(err, "every frame is damaged");
	}
	return result;
}

/* Adds the scope of a later run. The first run's filter alone would hide its tasks. */
static void cover_run(struct playback *playback, const struct segment *segment)
{
	struct line_reader reader = reader_of(segment);
	struct recording_header header;
	struct error ignored; /* Damage is reported when the frame is decoded. */

	if (line_reader_next(&reader, &ignored) > 0 &&
	    line_decode_header(reader.json, &header, &ignored) == 0)
		scope_widen(&playback->header.scope, &header.scope);
	line_reader_release(&reader);
}

struct playback *playback_open(const char *path, struct error *err)
{
	struct playback *playback = xcalloc(1, sizeof(*playback));

	playback->cache = arena_alloc(&playback->arena, CACHED_FRAMES * sizeof(*playback->cache));
	if (index_build(playback, path, err) < 0 || find_header(playback, err) < 0) {
		if (strcmp(path, "-") == 0)
			error_prefix(err, "cannot replay standard input");
		else
			error_prefix(err, "cannot replay '%.200s'", path);
		playback_close(playback);
		return NULL;
	}
	for (size_t i = 1; i < playback->segment_count; i++)
		if (playback->segments[i].starts_run)
			cover_run(playback, &playback->segments[i]);
	return playback;
}

static void forget(struct decoded_segment *decoded)
{
	while (decoded->count > 0) {
		snapshot_release(decoded->snapshots[--decoded->count]);
		decoded->snapshots[decoded->count] = NULL;
	}
}

void playback_close(struct playback *playback)
{
	if (!playback)
		return;
	for (size_t i = 0; i < CACHED_FRAMES; i++)
		forget(&playback->cache[i]);
	if (playback->fd >= 0)
		close(playback->fd);
	if (playback->reframed_fd >= 0)
		close(playback->reframed_fd);
	arena_free(&playback->arena);
	free(playback->segments);
	free(playback->warnings);
	free(playback);
}

void playback_bind(struct playback *playback, const struct metrics *metrics)
{
	playback->metrics = metrics;
}

/* Files can be joined with cat, but they must all come from one machine. */
static int check_header(const struct playback *playback, struct json_object *line,
			struct recording_header *header, struct error *err)
{
	if (line_decode_header(line, header, err) < 0)
		return err->code;
	if (!recording_same_machine(&header->machine, &playback->header.machine))
		return error_set(err, -EINVAL, "they are from another machine");
	return 0;
}

static int decode_lines(const struct playback *playback, struct line_reader *reader,
			struct mapped_plan *plan, struct decoded_segment *decoded,
			struct error *err)
{
	struct recording_header header; /* The frame's own, since the runs in a file may differ. */
	int result;

	for (bool first = true; (result = line_reader_next(reader, err)) > 0; first = false) {
		if ((first || reader->kind == LINE_HEADER) &&
		    check_header(playback, reader->json, &header, err) < 0)
			return err->code;
		if (reader->kind == LINE_PLAN &&
		    !line_decode_plan(reader->json, playback->metrics, plan))
			return error_set(err, -EBADMSG, "their plan is not valid");
		if (reader->kind != LINE_SAMPLE)
			continue;
		if (decoded->count == decoded->segment->count)
			return error_set(err, -EBADMSG, "their frame does not match its summary");

		struct snapshot *snapshot = line_decode_sample(reader->json, plan, err);

		if (snapshot)
			snapshot->idle = header.scope.idle;
		decoded->snapshots[decoded->count++] = snapshot;
	}
	return result;
}

static void warn_of_loss(struct playback *playback, struct segment *segment,
			 const struct decoded_segment *decoded, const struct error *cause)
{
	const time_t seconds = (time_t)(segment->from_ns / NS_PER_S);
	char when[32] = "?";
	struct tm local;
	size_t lost = 0;

	for (size_t i = 0; i < segment->count; i++)
		lost += !decoded->snapshots[i];
	if (lost == 0 || segment->warned)
		return;
	segment->warned = true;
	if (localtime_r(&seconds, &local))
		strftime(when, sizeof(when), "%Y-%m-%d %H:%M:%S", &local);
	index_warn(playback, "Skipped %zu sample%s of the %sframe from %s (%s).", lost,
		   lost == 1 ? "" : "s", cause->code == -E2BIG ? "" : "damaged ", when,
		   cause->message);
}

static const struct decoded_segment *decode(struct playback *playback, struct segment *segment)
{
	for (size_t i = 0; i < CACHED_FRAMES; i++) {
		if (playback->cache[i].segment == segment) {
			playback->newest = i;
			return &playback->cache[i];
		}
	}
	playback->newest = (playback->newest + 1) % CACHED_FRAMES;

	struct decoded_segment *decoded = &playback->cache[playback->newest];
	struct line_reader reader = reader_of(segment);
	struct mapped_plan plan = { 0 };
	struct error err = { .message = "a value is missing or out of range" };

	forget(decoded);
	decoded->segment = segment;
	if (decode_lines(playback, &reader, &plan, decoded, &err) < 0)
		forget(decoded);
	line_reader_release(&reader);
	plan_release(plan.plan);
	warn_of_loss(playback, segment, decoded, &err);
	return decoded;
}

size_t playback_find(struct playback *playback, uint64_t wall_time_ns)
{
	const struct segment *next = NULL;

	/* A binary search would fail if the clock was ever set back. */
	for (size_t index = 0; index < playback->segment_count; index++) {
		struct segment *segment = &playback->segments[index];

		if (segment->from_ns >= wall_time_ns && (!next || segment->from_ns < next->from_ns))
			next = segment;
		if (segment->from_ns > wall_time_ns || segment->to_ns < wall_time_ns)
			continue;

		const struct decoded_segment *decoded = decode(playback, segment);

		for (size_t i = 0; i < decoded->count; i++)
			if (decoded->snapshots[i] &&
			    decoded->snapshots[i]->wall_time_ns >= wall_time_ns)
				return segment->first + i;
	}
	return next ? next->first : playback->count - 1;
}

struct time_period playback_period(const struct playback *playback, uint64_t now_ns)
{
	struct time_period period = { .now_ns = now_ns, .from_ns = UINT64_MAX };

	for (size_t i = 0; i < playback->segment_count; i++) {
		const struct segment *segment = &playback->segments[i];

		period.from_ns = MIN(period.from_ns, MIN(segment->from_ns, segment->to_ns));
		period.to_ns = MAX(period.to_ns, MAX(segment->from_ns, segment->to_ns));
	}
	return period;
}

static int compare_with_segment(const void *key, const void *element)
{
	const size_t index = *(const size_t *)key;
	const struct segment *segment = element;

	return index < segment->first ? -1 : index >= segment->first + segment->count;
}

const struct snapshot *playback_snapshot(struct playback *playback, size_t index)
{
	struct segment *segment = bsearch(&index, playback->segments, playback->segment_count,
					  sizeof(*segment), compare_with_segment);
	const struct snapshot *snapshot =
		segment ? decode(playback, segment)->snapshots[index - segment->first] : NULL;

	return snapshot ? snapshot_retain(snapshot) : NULL;
}

const char *playback_next_warning(struct playback *playback)
{
	if (playback->warnings_given == playback->warning_count)
		return NULL;
	return playback->warnings[playback->warnings_given++];
}
