#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../metric/fixture.h"
#include "stalltop/export/output.h"
#include "stalltop/record/playback.h"

#define PATH "test_recording.st"
#define SAMPLES 8
#define PER_FRAME 3
#define START (1800000000 * SECOND)
#define STEP (60 * SECOND)
#define WORST 4

/* What the live table printed, and how long the file was then. */
static char *printed[SAMPLES];
static off_t sizes[SAMPLES];

static char *json_of(const struct table *table)
{
	char *text;
	size_t length;
	FILE *out = xopen_memstream(&text, &length);

	output_ops(OUTPUT_JSON)->write_table(out, table, true);
	fclose(out);
	return text;
}

static off_t file_size(void)
{
	struct stat status;

	assert_int_equal(stat(PATH, &status), 0);
	return status.st_size;
}

static const struct table *publish(size_t i)
{
	const struct reading readings[] = {
		{ 0, SECOND, SECOND / 3, { 1e9, 3e8 + 1e7 * (double)i, 5e9 } },
		{ 1, SECOND, SECOND / 7, { 1e8, 75e5, 125e5 } },
	};

	fixture_zen4_task(1, "a \"name\" \xc3\xa9", i == WORST ? 9 : 1, 0.3, 0.8, 0);

	struct task_sample *task = fixture_task(2, "scaled", 1.0 / 3, readings, 2);

	task->figures[FIGURE_SWITCHES] = (struct value){ 1e6 / 7, QUALITY_SCALED };
	task->figures[FIGURE_FAULTS] = value_absent(QUALITY_DENIED);
	task->figures[FIGURE_MIGRATIONS] = value_absent(QUALITY_UNSUPPORTED);
	snapshot_add_note(fixture.next, "numbered", "Note %zu.", i);
	fixture.next->wall_time_ns = START + i * STEP;
	fixture.next->engine = ENGINE_BPF;
	return fixture_publish();
}

static int record(void **state __attribute__((unused)))
{
	struct error err;

	fixture_open(&zen4, 3);
	fixture_plan_rest(SET_MAIN, 3);
	fixture.query.for_scripts = true;

	const struct recorder_options options = { PATH, fixture.metrics, .force = true };
	struct recorder *recorder = recorder_open(&options, &err);

	for (size_t i = 0; i < SAMPLES; i++) {
		const struct table *table = publish(i);

		printed[i] = json_of(table);
		assert_int_equal(recorder_write(recorder, table->snapshot,
						table->summary.stalled_cpus, &err),
				 0);
		sizes[i] = file_size();
	}
	return recorder_close(recorder, &err);
}

static int clean_up(void **state)
{
	for (size_t i = 0; i < SAMPLES; i++)
		free(printed[i]);
	unlink(PATH);
	return fixture_close(state);
}

struct outcome {
	size_t read;
	bool warned;
};

/* Whatever can be read must print as it did live. */
static struct outcome replay(void)
{
	struct error err;
	struct playback *playback = playback_open(PATH, &err);
	struct outcome outcome = { 0 };

	if (!playback)
		return (struct outcome){ .warned = true };

	struct metrics *metrics = metrics_new(fixture.catalog, &playback->header.machine, &err);
	struct analysis *analysis = analysis_new(metrics);

	query_apply(&fixture.query, analysis);
	playback_bind(playback, metrics);
	for (size_t i = 0; i < playback->count; i++) {
		const struct snapshot *snapshot = playback_snapshot(playback, i);

		if (!snapshot)
			continue;
		assert_string_equal(snapshot->notes.list[0].id, "numbered");

		struct table *table =
			table_new(analysis_advance(analysis, snapshot), &fixture.query);
		char *text = json_of(table);

		assert_string_equal(text, printed[(snapshot->wall_time_ns - START) / STEP]);
		free(text);
		table_free(table);
		snapshot_release(snapshot);
		outcome.read++;
	}
	outcome.warned = playback_next_warning(playback) != NULL;
	analysis_free(analysis);
	playback_close(playback);
	metrics_free(metrics);
	return outcome;
}

TEST(replay_prints_what_the_live_table_did)
{
	const struct outcome outcome = replay();

	assert_int_equal(outcome.read, SAMPLES);
	assert_false(outcome.warned);
}

TEST(a_time_and_the_worst_stall_lead_to_their_samples)
{
	struct error err;
	struct playback *playback = playback_open(PATH, &err);

	playback_bind(playback, fixture.metrics);
	assert_int_equal(playback->segment_count, 3);
	assert_int_equal(playback->segments[WORST / PER_FRAME].worst, WORST);
	for (size_t i = 0; i < SAMPLES; i++)
		assert_int_equal(playback_find(playback, START + i * STEP - 1), i);
	assert_int_equal(playback_find(playback, UINT64_MAX), SAMPLES - 1);
	playback_close(playback);
}

TEST(a_cut_keeps_every_sample_that_was_written_before_it)
{
	for (off_t size = file_size() - 1; size >= 0; size -= 7) {
		size_t whole = 0;

		while (whole < SAMPLES && sizes[whole] <= size)
			whole++;
		assert_int_equal(truncate(PATH, size), 0);

		const struct outcome outcome = replay();

		assert_in_range(outcome.read, whole, whole + 1);
		/* Only a cut between frames cannot be told from an end. */
		assert_true(outcome.warned || outcome.read % PER_FRAME == 0 ||
			    outcome.read == SAMPLES);
	}
}

TEST(a_damaged_byte_costs_at_most_its_frame_and_never_changes_a_figure)
{
	const int fd = open(PATH, O_RDWR | O_CLOEXEC);

	for (off_t at = 4; at < file_size(); at += 7) {
		unsigned char good;

		assert_int_equal(pread(fd, &good, 1, at), 1);
		assert_int_equal(pwrite(fd, &(unsigned char){ good ^ 0x55 }, 1, at), 1);

		const struct outcome outcome = replay();

		assert_in_range(outcome.read, SAMPLES - PER_FRAME, SAMPLES);
		assert_true(outcome.warned || outcome.read == SAMPLES);
		assert_int_equal(pwrite(fd, &good, 1, at), 1);
	}
	close(fd);
}

TEST(a_note_without_an_id_is_known_by_its_text_without_digits)
{
	FILE *out = fopen(PATH, "we");
	struct error err;

	fputs("{\"format\":\"stalltop-recording\",\"version\":1,\"machine\":{\"core_types\":[{}]}}\n"
	      "{\"plan\":{}}\n"
	      "{\"time_ns\":1,\"interval_ns\":1,\"notes\":[\"12 of 345 tasks.\",\"No 2.\"]}\n",
	      out);
	fclose(out);

	struct playback *playback = playback_open(PATH, &err);

	playback_bind(playback, fixture.metrics);

	const struct snapshot *snapshot = playback_snapshot(playback, 0);

	assert_int_equal(snapshot->notes.count, 2);
	assert_string_equal(snapshot->notes.list[0].text, "12 of 345 tasks.");
	assert_string_equal(snapshot->notes.list[0].id, " of  tasks.");
	assert_string_equal(snapshot->notes.list[1].id, "No .");
	snapshot_release(snapshot);
	playback_close(playback);
}

#define RECORDED(name) cmocka_unit_test_setup_teardown(name, record, clean_up)

int main(void)
{
	const struct CMUnitTest tests[] = {
		RECORDED(replay_prints_what_the_live_table_did),
		RECORDED(a_time_and_the_worst_stall_lead_to_their_samples),
		RECORDED(a_note_without_an_id_is_known_by_its_text_without_digits),
		RECORDED(a_cut_keeps_every_sample_that_was_written_before_it),
		RECORDED(a_damaged_byte_costs_at_most_its_frame_and_never_changes_a_figure),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
