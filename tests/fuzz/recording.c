/*
 * No mutation of compressed bytes gets past zstd's checksum, so an input that starts with "pack" is
 * a script for the recorder's own frame writer. Its lines go into a frame, apart from these:
 *
 *   end [COUNT WORST FROM TO]   ends the frame, with a summary that may lie
 *   cut BYTES                   takes back the last so many bytes
 *   raw TEXT                    goes between the frames as it is
 *
 * Any other input is the file itself.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../src/record/lines.h"
#include "../../src/record/zstd_frame.h"
#include "fuzz.h"

#define MAX_SAMPLES 8

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static void obey(struct zstd_frame_writer *writer, const char *line)
{
	struct segment *segment = &writer->segment;
	uint64_t number = 0;

	if (starts_with(line, "end")) {
		sscanf(line, "end %u %u %" SCNu64 " %" SCNu64, &segment->count, &segment->worst,
		       &segment->from_ns, &segment->to_ns);
		zstd_frame_end(writer);
	} else if (sscanf(line, "cut %" SCNu64, &number) == 1) {
		const off_t size = lseek(writer->fd, -(off_t)(number % 4096), SEEK_END);

		REQUIRE(size < 0 || ftruncate(writer->fd, size) == 0, line);
	} else if (starts_with(line, "raw ")) {
		write_fully(writer->fd, line + 4, strlen(line + 4));
	} else if (sscanf(line, "{\"time_ns\":%" SCNu64, &number) == 1) {
		zstd_frame_add_sample(writer, line, number, value_measured(1));
	} else {
		zstd_frame_add_line(writer, line);
	}
}

static struct scratch pack(const char *script)
{
	const struct scratch file = scratch_with("", 0);
	struct zstd_frame_writer writer = { .fd = file.fd };
	char *copy = xstrdup(script), *rest = copy;

	for (strsep(&rest, "\n"); rest;)
		obey(&writer, strsep(&rest, "\n"));
	zstd_frame_writer_release(&writer);
	free(copy);
	return file;
}

static void require_round_trip(const struct snapshot *snapshot, const struct metrics *metrics)
{
	struct mapped_plan mapped = { 0 };
	struct json_object *plan = line_encode_plan(snapshot->plan, metrics);
	static const struct task_filter everything;
	struct json_object *first = line_encode_sample(snapshot, &everything, value_measured(1));
	struct json_object *parsed = json_tokener_parse(line_text(first));

	REQUIRE(line_decode_plan(plan, metrics, &mapped), line_text(plan));

	const struct snapshot *again = line_decode_sample(parsed, &mapped, &(struct error){ 0 });

	REQUIRE(again, line_text(first));

	struct json_object *second = line_encode_sample(again, &everything, value_measured(1));

	REQUIRE(strcmp(line_text(first), line_text(second)) == 0, line_text(second));
	json_object_put(second);
	snapshot_release(again);
	json_object_put(parsed);
	json_object_put(first);
	json_object_put(plan);
	plan_release(mapped.plan);
}

static struct query choose_query(const struct playback *playback, size_t choice)
{
	const struct recording_scope *scope = &playback->header.scope;
	struct query query;

	query_init(&query, builtin_catalog());
	query.view = scope->threads ? VIEW_THREADS : choice & 1 ? VIEW_CGROUPS : VIEW_PROCESSES;
	query.tree = choice & 2;
	query.sticky = query.idle = choice & 4;
	query.commands = scope->commands;
	query.filter = scope->filter;
	return query;
}

static void replay(struct playback *playback, const struct metrics *metrics, size_t choice)
{
	const struct query query = choose_query(playback, choice);
	struct analysis *analysis = analysis_new(metrics);
	const size_t count = playback->count;
	const size_t segment_count = playback->segment_count;
	const struct segment *segments = playback->segments;

	query_apply(&query, analysis);
	analysis_keep_trends(analysis);
	playback_bind(playback, metrics);
	for (size_t i = 0; i < segment_count; i++)
		REQUIRE(segments[i].worst - segments[i].first < segments[i].count, "summary");
	REQUIRE(playback_find(playback, segments[segment_count - 1].to_ns) < count, "seek");
	for (size_t i = 0; i < count && i < MAX_SAMPLES; i++) {
		const struct snapshot *snapshot = playback_snapshot(playback, i);

		if (snapshot)
			analysis_advance(analysis, snapshot);
		snapshot_release(snapshot);
	}
	if (analysis_frame(analysis)) {
		show_table(analysis, &query);
		require_round_trip(analysis_frame(analysis)->snapshot, metrics);
	}
	for (const char *warning; (warning = playback_next_warning(playback));)
		REQUIRE(warning[0], "warning");
	analysis_free(analysis);
}

void fuzz_recording(struct input input)
{
	const struct scratch file = starts_with(input.text, "pack")
					    ? pack(input.text)
					    : scratch_with(input.text, input.size);
	struct error err;
	struct playback *playback = playback_open(file.path, &err);
	struct metrics *metrics =
		playback ? metrics_new(builtin_catalog(), &playback->header.machine, &err) : NULL;

	if (metrics)
		replay(playback, metrics, input.size);
	else
		require_reason(&err);
	playback_close(playback);
	metrics_free(metrics);
}
