/* Decodes a recording's segments on request, and caches the last two. */
#include "stalltop/record/playback.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "lines.h"
#include "stalltop/base/clock.h"
#include "zstd_frame.h"

/* Stepping back and forth across the end of a frame then decodes nothing. */
#define CACHED_FRAMES 2

struct decoded_segment {
	const struct segment *segment;			     /* NULL if the slot is empty. */
	const struct snapshot *snapshots[FRAME_MAX_SAMPLES]; /* NULL where damaged. */
	size_t count;
};

struct playback {
	struct recording_index index;
	struct recording_header header;
	const struct metrics *metrics;
	struct mapped_plan plan;
	struct decoded_segment cache[CACHED_FRAMES];
	size_t newest; /* Of the cache. */
	bool *warned;  /* By segment: whether it has had its warning. */
	size_t warnings_given;
};

/* The state of one reading of a segment. */
struct segment_read {
	struct playback *playback;
	struct decoded_segment *decoded;
	size_t lines;
	bool idle; /* From the frame's own header, since the runs of a file may differ. */
	struct error refusal;
};

static int read_segment(struct segment_read *pass, size_t segment,
			int (*take)(void *, struct json_object *, const char *, struct error *),
			struct error *err)
{
	const struct zstd_frame_place *place = &pass->playback->index.places[segment];
	struct line_reader reader = {
		.fd = place->fd, .offset = place->offset, .take = take, .context = pass
	};

	return line_reader_run(&reader, err);
}

/* A header counts only once its frame's checksum has held, so this never stops the reading. */
static int take_header(void *context, struct json_object *line, const char *text, struct error *err)
{
	struct segment_read *pass = context;

	(void)text, (void)err;
	if (pass->lines++ == 0)
		line_decode_header(line, &pass->playback->header, &pass->refusal);
	return 0;
}

static int find_header(struct playback *playback, struct error *err)
{
	int result = error_set(err, -ENODATA, "it holds no whole sample");

	if (playback->index.count == 0 && playback->index.warning_count > 0)
		return error_set(err, result,
				 "it is cut short or damaged, and holds no whole sample");
	for (size_t i = 0; i < playback->index.count; i++) {
		struct segment_read pass = { .playback = playback };

		result = read_segment(&pass, i, take_header, err);
		if (result == 0 && pass.lines == 0)
			line_decode_header(NULL, &playback->header, &pass.refusal);
		if (result == 0) {
			*err = pass.refusal;
			return err->code;
		}
		if (result == -E2BIG)
			break;
		error_prefix(err, "every frame is damaged");
	}
	return result;
}

static int widen_scope(void *context, struct json_object *line, const char *text, struct error *err)
{
	struct recording_scope *scope = &((struct segment_read *)context)->playback->header.scope;
	struct recording_header header;

	(void)text;
	if (line_decode_header(line, &header, err) < 0)
		return err->code;
	scope_widen(scope, &header.scope);
	return 1;
}

/* With the first run's filter alone, the tasks of the later ones would be hidden. */
static void cover_every_run(struct playback *playback)
{
	struct error ignored; /* The frame gets its warning when it is decoded. */

	for (size_t i = 1; i < playback->index.count; i++)
		if (playback->index.segments[i].starts_run)
			read_segment(&(struct segment_read){ .playback = playback }, i, widen_scope,
				     &ignored);
}

struct playback *playback_open(const char *path, struct error *err)
{
	struct playback *playback = xcalloc(1, sizeof(*playback));

	if (index_build(&playback->index, path, err) < 0 || find_header(playback, err) < 0) {
		if (strcmp(path, "-") == 0)
			error_prefix(err, "cannot replay standard input");
		else
			error_prefix(err, "cannot replay '%.200s'", path);
		playback_close(playback);
		return NULL;
	}
	cover_every_run(playback);
	playback->warned = xcalloc(playback->index.count, sizeof(*playback->warned));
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
	plan_release(playback->plan.plan);
	index_release(&playback->index);
	free(playback->warned);
	free(playback);
}

void playback_bind(struct playback *playback, const struct metrics *metrics)
{
	playback->metrics = metrics;
}

const struct machine *playback_machine(const struct playback *playback)
{
	return &playback->header.machine;
}

const struct recording_scope *playback_scope(const struct playback *playback)
{
	return &playback->header.scope;
}

bool playback_is_cut(const struct playback *playback)
{
	return playback->index.is_cut;
}

int playback_copy_closed(const struct playback *playback, int fd)
{
	const struct recording_index *index = &playback->index;
	const int result = copy_bytes(fd, index->fd, 0, index->tail_offset);

	return result < 0 ? result
			  : copy_bytes(fd, index->reframed.fd, index->reframed_tail_offset,
				       UINT64_MAX);
}

size_t playback_count(const struct playback *playback)
{
	return index_sample_count(&playback->index);
}

const struct segment *playback_segments(const struct playback *playback, size_t *count)
{
	*count = playback->index.count;
	return playback->index.segments;
}

/* Files can be joined with cat, but they must all come from one machine. */
static int check_header(struct segment_read *pass, struct json_object *line, struct error *err)
{
	struct recording_header header;

	if (line_decode_header(line, &header, err) < 0)
		return err->code;
	if (!recording_same_machine(&header.machine, playback_machine(pass->playback)))
		return error_set(err, -EINVAL, "they are from another machine");
	pass->idle = header.scope.idle;
	return 0;
}

static int take_line(void *context, struct json_object *line, const char *text, struct error *err)
{
	struct segment_read *pass = context;
	struct playback *playback = pass->playback;
	struct decoded_segment *decoded = pass->decoded;
	const enum line_kind kind = line_kind(line);

	(void)text;
	if (pass->lines++ == 0 || kind == LINE_HEADER)
		return check_header(pass, line, err);
	if (kind == LINE_PLAN && !line_decode_plan(line, playback->metrics, &playback->plan))
		return error_set(err, -EBADMSG, "their plan is not valid");
	if (kind == LINE_SAMPLE && decoded->count == decoded->segment->count)
		return error_set(err, -EBADMSG, "their frame does not match its summary");
	if (kind == LINE_SAMPLE) {
		struct snapshot *snapshot = line_decode_sample(line, &playback->plan, err);

		if (snapshot)
			snapshot->idle = pass->idle;
		decoded->snapshots[decoded->count++] = snapshot;
	}
	return 0;
}

static void warn_of_loss(struct playback *playback, size_t index, size_t lost,
			 const struct error *cause)
{
	const time_t seconds = (time_t)(playback->index.segments[index].from_ns / NS_PER_S);
	char when[32] = "?";
	struct tm local;

	if (playback->warned[index])
		return;
	playback->warned[index] = true;
	if (localtime_r(&seconds, &local))
		strftime(when, sizeof(when), "%Y-%m-%d %H:%M:%S", &local);
	index_warn(&playback->index, "Skipped %zu sample%s of the %sframe from %s (%s).", lost,
		   lost == 1 ? "" : "s", cause->code == -E2BIG ? "" : "damaged ", when,
		   cause->message);
}

static const struct decoded_segment *decode(struct playback *playback, size_t index)
{
	const struct segment *segment = &playback->index.segments[index];

	for (size_t i = 0; i < CACHED_FRAMES; i++) {
		if (playback->cache[i].segment == segment) {
			playback->newest = i;
			return &playback->cache[i];
		}
	}
	playback->newest = (playback->newest + 1) % CACHED_FRAMES;

	struct segment_read pass = { .playback = playback,
				     .decoded = &playback->cache[playback->newest] };
	struct error err = { .message = "a value is missing or out of range" };
	size_t lost = 0;

	forget(pass.decoded);
	pass.decoded->segment = segment;
	plan_release(playback->plan.plan);
	playback->plan.plan = NULL;
	if (read_segment(&pass, index, take_line, &err) < 0)
		forget(pass.decoded);
	for (size_t i = 0; i < segment->count; i++)
		lost += !pass.decoded->snapshots[i];
	if (lost > 0)
		warn_of_loss(playback, index, lost, &err);
	return pass.decoded;
}

size_t playback_find(struct playback *playback, uint64_t wall_time_ns)
{
	const struct segment *next = NULL;

	/* A binary search would fail if the clock was ever set back. */
	for (size_t index = 0; index < playback->index.count; index++) {
		const struct segment *segment = &playback->index.segments[index];

		if (segment->from_ns >= wall_time_ns && (!next || segment->from_ns < next->from_ns))
			next = segment;
		if (segment->from_ns > wall_time_ns || segment->to_ns < wall_time_ns)
			continue;

		const struct decoded_segment *decoded = decode(playback, index);

		for (size_t i = 0; i < decoded->count; i++)
			if (decoded->snapshots[i] &&
			    decoded->snapshots[i]->wall_time_ns >= wall_time_ns)
				return segment->first + i;
	}
	return next ? next->first : playback_count(playback) - 1;
}

struct time_period playback_period(const struct playback *playback, uint64_t now_ns)
{
	struct time_period period = { .now_ns = now_ns, .from_ns = UINT64_MAX };

	for (size_t i = 0; i < playback->index.count; i++) {
		const struct segment *segment = &playback->index.segments[i];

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

const struct snapshot *playback_read(struct playback *playback, size_t index, bool threads)
{
	const struct segment *all = playback->index.segments;
	const struct segment *segment =
		bsearch(&index, all, playback->index.count, sizeof(*all), compare_with_segment);

	(void)threads; /* A sample of version 1 has one kind of task. */
	if (!segment)
		return NULL;

	const struct snapshot *snapshot =
		decode(playback, (size_t)(segment - all))->snapshots[index - segment->first];

	return snapshot ? snapshot_retain(snapshot) : NULL;
}

const char *playback_next_warning(struct playback *playback)
{
	if (playback->warnings_given == playback->index.warning_count)
		return NULL;
	return playback->index.warnings[playback->warnings_given++];
}
