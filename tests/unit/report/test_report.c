/* The renderers of a report: text, JSON, and the layout for panes. */
#include <json.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "../unit.h"
#include "stalltop/base/text.h"
#include "stalltop/report/canvas.h"
#include "stalltop/report/wrap.h"

#define HOSTILE "a\033[2J\"\\\n\r\302\233%s%n"

static const struct value estimate = { 82.4, QUALITY_ESTIMATED };
static const struct value pending = { 0, QUALITY_PENDING };

static struct report *report;
static char *output;

static int begin(void **state)
{
	(void)state;
	setlocale(LC_CTYPE, "C");
	report = report_new();
	return 0;
}

static int end(void **state)
{
	(void)state;
	report_free(report);
	free(output);
	output = NULL;
	return 0;
}

static const char *written(enum report_format format)
{
	size_t length;

	free(output);

	FILE *out = xopen_memstream(&output, &length);

	report_write(out, report, format);
	fclose(out);
	return output;
}

static char screen[8][100];

static void put(struct canvas *canvas, int x, int room, enum report_style style, const char *text)
{
	char *line = screen[canvas->line];
	const size_t used = strlen(line);

	(void)style;
	assert_true(x >= (int)used);
	snprintf(line + used, sizeof(screen[0]) - used, "%*s%.*s", x - (int)used, "", room, text);
}

static void draw_pane(int width)
{
	struct canvas canvas = { put, width, 0, true, "* ", "#", "." };

	memset(screen, 0, sizeof(screen));
	canvas_draw(&canvas, report);
}

static void assert_wrapped(const char *text, int columns, const char *expected)
{
	char *wrapped = wrap_text(text, columns);

	assert_string_equal(wrapped, expected);
	free(wrapped);
}

TEST(scripts_get_what_has_a_key_and_people_what_has_a_label)
{
	report_text(report, "both", "Both", "a");
	report_flag(report, "scripts", NULL, true);
	report_words(report, "People", "b");
	assert_string_equal(written(REPORT_TEXT), "Both    a\nPeople  b\n");
	assert_string_equal(written(REPORT_JSON),
			    "{\"schema\":1,\"both\":\"a\",\"scripts\":true}\n");
}

TEST(a_line_marks_estimates_and_leaves_out_what_json_has_as_null)
{
	struct report *line = report_line(report, "cpu", "CPU");

	report_number(line, "first", ", ", pending, 1, " s");
	report_number(line, "second", ", ", estimate, 0, "%");
	report_metric(line, "third", " of ", value_measured(2500), FORMAT_COUNT, " faults");
	assert_string_equal(written(REPORT_TEXT), "CPU  ~82% of 2.5k faults\n");
	assert_string_equal(
		written(REPORT_JSON),
		"{\"schema\":1,\"cpu\":{\"first\":null,\"second\":82.4,\"third\":2500}}\n");
}

TEST(json_keeps_integers_exact_and_precise_numbers_to_six_digits)
{
	report_integer(report, "count", NULL, INT64_MAX, true);
	report_data(report, "usual", value_measured(12.345678));
	report_data(report, "precise", value_measured(12.345678))->precise = true;
	assert_string_equal(
		written(REPORT_JSON),
		"{\"schema\":1,\"count\":9223372036854775807,\"usual\":12.35,\"precise\":12.3457}\n");
}

TEST(an_empty_section_has_no_heading_but_keeps_its_array)
{
	report_array(report_section(report, NULL, "Empty"), "none");
	report_words(report_section(report, NULL, "First"), REPORT_BULLET, "a");
	report_words(report_section(report, NULL, "Second"), "", "b");
	assert_string_equal(written(REPORT_TEXT), "First\n  - a\n\nSecond\nb\n");
	assert_string_equal(written(REPORT_JSON), "{\"schema\":1,\"none\":[]}\n");
}

static struct report *add_row(struct report *table, const char *name, struct value value)
{
	struct report *row = report_row(table, REPORT_ITEM);

	report_text(row, "name", "NAME", name);
	report_number(row, "pct", "PCT", value, 1, "%");
	return row;
}

TEST(columns_fit_the_rows_that_are_shown_and_an_absent_number_is_a_dash)
{
	struct report *table = report_table(report, "rows");

	add_row(table, "a", estimate);
	add_row(table, "longer", pending);
	add_row(table, "hidden and much longer", estimate)->hidden = true;
	add_row(table, "b", pending)->value = pending;
	assert_string_equal(written(REPORT_TEXT), "NAME       PCT\n"
						  "a       ~82.4%\n"
						  "longer       -\n"
						  "b       pending\n");
	assert_non_null(strstr(written(REPORT_JSON), "hidden and much longer"));
}

TEST(a_row_with_other_labels_gets_its_own_titles)
{
	struct report *table = report_table(report, NULL);

	report_words(report_row(table, NULL), "ONE", "a");
	report_words(report_row(table, NULL), "ONE", "b");
	report_words(report_row(table, NULL), "TWO", "c");
	assert_string_equal(written(REPORT_TEXT), "ONE\na\nb\nTWO\nc\n");
}

TEST(a_long_name_is_whole_in_text_and_cut_in_a_pane_but_its_number_never_is)
{
	struct report *table = report_table(report, NULL);
	const char *name = arena_printf(report->arena, "%0*d", 90, 0);

	add_row(table, name, estimate);
	assert_non_null(
		strstr(written(REPORT_TEXT), arena_printf(report->arena, "%s ~82.4%%", name)));
	draw_pane(20);
	assert_string_equal(screen[1], "000000000000  ~82.4%");
}

TEST(a_bar_takes_the_spare_room_of_a_pane_and_stays_within_it)
{
	struct report *table = report_table(report, NULL);
	const double percents[] = { 50, 250, -5 };

	for (size_t i = 0; i < ARRAY_LENGTH(percents); i++) {
		struct report *row = report_row(table, NULL);

		report_words(row, "", "a");
		report_bar(row, value_measured(percents[i]), false);
	}
	draw_pane(12);
	assert_string_equal(screen[0], "a #####.....");
	assert_string_equal(screen[1], "a ##########");
	assert_string_equal(screen[2], "a ..........");
}

TEST(a_narrow_pane_drops_optional_columns_and_puts_text_below_its_label)
{
	struct report *row = report_row(report_table(report, NULL), NULL);

	report_words(row, "", "kept");
	report_words(row, "", "optional")->optional = true;
	report_words(report, "Label", "text");
	draw_pane(80);
	assert_non_null(strstr(screen[0], "optional"));
	assert_string_equal(screen[1], "Label  text");
	draw_pane(20);
	assert_string_equal(screen[0], "kept");
	assert_string_equal(screen[2], "  text");
}

static void generate_row(struct report *table, const void *subject, size_t index)
{
	add_row(table, subject, value_measured((double)index));
}

TEST(scripts_get_every_generated_row_and_people_the_first)
{
	report_generate(report_table(report, "rows"),
			(struct generated_members){ generate_row, "a", 2, 1 });
	assert_string_equal(written(REPORT_TEXT), "NAME     PCT\na       0.0%\n");
	assert_string_equal(
		written(REPORT_JSON),
		"{\"schema\":1,\"rows\":[{\"name\":\"a\",\"pct\":0},{\"name\":\"a\",\"pct\":1}]}\n");
}

static void generate_wider_row(struct report *table, const void *subject, size_t index)
{
	add_row(table, ((const char *const *)subject)[index], value_measured((double)index));
}

TEST(a_generated_row_that_is_wider_than_the_first_stays_whole)
{
	static const char *const names[] = { "a", "much longer", "b" };

	report_generate(report_table(report, "rows"),
			(struct generated_members){ generate_wider_row, names, 3, 3 });
	assert_string_equal(written(REPORT_TEXT),
			    "NAME     PCT\na       0.0%\nmuch longer 1.0%\nb       2.0%\n");
}

TEST(hostile_text_is_inert_for_people_and_comes_back_whole_from_json)
{
	struct report *section = report_section(report, NULL, HOSTILE);
	size_t lines = 0;

	report_text(section, HOSTILE, HOSTILE, HOSTILE);
	report_text(report_row(report_table(section, NULL), NULL), NULL, HOSTILE, HOSTILE);
	report_text(section, NULL, "", HOSTILE)->verbatim = true;
	for (const char *at = written(REPORT_TEXT); *at; at++) {
		assert_true(*at == '\n' || (*at >= ' ' && *at <= '~'));
		lines += *at == '\n';
	}
	assert_int_equal(lines, 5);

	struct json_object *json = json_tokener_parse(written(REPORT_JSON));

	assert_string_equal(json_object_get_string(json_object_object_get(json, HOSTILE)), HOSTILE);
	assert_ptr_equal(strchr(output, '\n'), output + strlen(output) - 1);
	json_object_put(json);
}

TEST(lines_break_between_words_and_within_one_that_fits_no_line)
{
	assert_wrapped("", 5, "");
	assert_wrapped(" ab  cd ef ", 5, "ab cd\nef");
	assert_wrapped("a 0123456789ab c", 5, "a\n01234\n56789\nab c");
	assert_wrapped("abc", -3, "ab\nc");
}

TEST(wide_characters_count_twice_and_are_never_split)
{
	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		skip();
	assert_wrapped("日本語 é", 5, "日本\n語 é");
	assert_wrapped("日本", 1, "日\n本");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(scripts_get_what_has_a_key_and_people_what_has_a_label),
		CASE(a_line_marks_estimates_and_leaves_out_what_json_has_as_null),
		CASE(json_keeps_integers_exact_and_precise_numbers_to_six_digits),
		CASE(an_empty_section_has_no_heading_but_keeps_its_array),
		CASE(columns_fit_the_rows_that_are_shown_and_an_absent_number_is_a_dash),
		CASE(a_row_with_other_labels_gets_its_own_titles),
		CASE(a_long_name_is_whole_in_text_and_cut_in_a_pane_but_its_number_never_is),
		CASE(a_bar_takes_the_spare_room_of_a_pane_and_stays_within_it),
		CASE(a_narrow_pane_drops_optional_columns_and_puts_text_below_its_label),
		CASE(scripts_get_every_generated_row_and_people_the_first),
		CASE(a_generated_row_that_is_wider_than_the_first_stays_whole),
		CASE(hostile_text_is_inert_for_people_and_comes_back_whole_from_json),
		CASE(lines_break_between_words_and_within_one_that_fits_no_line),
		CASE(wide_characters_count_twice_and_are_never_split),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
