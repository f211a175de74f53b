/* Whatever bytes a name holds, each format keeps it one piece of text. The output is read back with
 * the C library and json-c, not with the code that wrote it. */
#include <json.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "chance.h"
#include "stalltop/compat/tiptop/tiptop.h"

#define SEEDS 10
#define TASKS 40
#define TEXT_SIZE (COMMAND_MAX_BYTES + 8)

/* Row i has task i, which is a culprit, so that its name gets into the summary too. */
static const struct table *publish(void)
{
	static const char *const columns[] = { "name", "user", "command", "pid" };

	for (pid_t pid = 1; pid <= TASKS; pid++) {
		struct task_sample *task =
			fixture_zen4_task(pid, chance_text(NAME_MAX_BYTES), 1, 0.3, 0.8, 30);

		task->user = chance_text(NAME_MAX_BYTES);
		task->command = chance_text(COMMAND_MAX_BYTES);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(columns); i++)
		fixture.query.columns[fixture.query.column_count++] = fixture_column(columns[i]);
	return fixture_publish();
}

static bool changes_direction(wchar_t c)
{
	return c == 0x61c || c == 0x200e || c == 0x200f || (c >= 0x202a && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

/* Returns the columns that it takes. */
static int assert_inert(const char *line)
{
	int width = 0;

	for (wchar_t c; *line;) {
		const int bytes = mbtowc(&c, line, MB_CUR_MAX);

		assert_true(bytes > 0);
		if (c > 0x10ffff || iswcntrl(c) || changes_direction(c))
			fail_msg("U+%04X got through", (unsigned)c);
		width += wcwidth(c);
		line += bytes;
	}
	return width;
}

/* Cuts the next line out of the text, in place. */
static char *take_line(char **text, const char *ending)
{
	char *line = *text, *end = strstr(line, ending);

	assert_non_null(end);
	*end = '\0';
	*text = end + strlen(ending);
	assert_inert(line);
	return line;
}

static void assert_text_is_aligned(const struct table *table)
{
	char *text = printed(table, OUTPUT_TEXT), *rest = text;
	const char *titles;

	do
		titles = take_line(&rest, "\n");
	while (!strstr(titles, "USER"));
	for (long pid = 1; pid <= TASKS; pid++) {
		const char *line = take_line(&rest, "\n");

		assert_int_equal(assert_inert(line), assert_inert(titles));
		assert_int_equal(strtol(strrchr(line, ' '), NULL, 10), pid);
	}
	assert_string_equal(rest, "");
	free(text);
}

PROPERTY(text_has_one_aligned_line_for_each_row_in_utf8_and_ascii, SEEDS)
{
	const struct table *table = publish();

	setlocale(LC_CTYPE, "C");
	assert_text_is_aligned(table);
	setlocale(LC_CTYPE, "C.UTF-8");
	assert_text_is_aligned(table);
}

PROPERTY(json_gives_every_text_back, SEEDS)
{
	const struct table *table = publish();
	char *text = printed(table, OUTPUT_JSON), *rest = text;
	struct json_tokener *tokener = json_tokener_new();

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);

	struct json_object *json = json_tokener_parse_ex(tokener, take_line(&rest, "\n"), -1);
	struct json_object *rows = json_object_object_get(json, "rows");

	assert_string_equal(rest, "");
	assert_non_null(rows);
	for (size_t i = 0; i < TASKS; i++) {
		struct json_object *row = json_object_array_get_idx(rows, i);
		const struct task_sample *task = &table->snapshot->tasks[i];

		assert_string_equal(json_object_get_string(json_object_object_get(row, "name")),
				    task->name);
		assert_string_equal(json_object_get_string(json_object_object_get(row, "command")),
				    task->command);
	}
	json_object_put(json);
	json_tokener_free(tokener);
	free(text);
}

/* As RFC 4180 has it. Returns what follows the comma after the field. */
static const char *read_field(const char *line, char *field)
{
	const bool quoted = *line == '"';

	for (line += quoted; quoted || *line != ','; line++) {
		assert_true(*line && (quoted || !strchr("\";", *line)));
		if (*line == '"' && *++line != '"')
			break;
		*field++ = *line;
	}
	*field = '\0';
	assert_int_equal(*line, ',');
	return line + 1;
}

PROPERTY(csv_gives_every_text_back_and_none_as_a_formula, SEEDS)
{
	const struct table *table = publish();
	char *text = printed(table, OUTPUT_CSV), *rest = text, field[TEXT_SIZE];

	take_line(&rest, "\r\n");
	for (size_t i = 0; i < TASKS; i++) {
		const struct task_sample *task = &table->snapshot->tasks[i];
		const char *const texts[] = { task->name, task->user, task->command };
		const char *line = read_field(take_line(&rest, "\r\n"), field);

		for (size_t column = 0; column < ARRAY_LENGTH(texts); column++) {
			const char *original = texts[column];
			const bool formula = strspn(original + strspn(original, " "), "=+-@") > 0;

			line = read_field(line, field);
			assert_true(!formula || field[0] == '\'');
			assert_string_equal(field + formula, original);
		}
		assert_int_equal(strtol(line, NULL, 10), task->id.pid);
	}
	assert_string_equal(rest, "");
	free(text);
}

/* Returns what follows the closing quote. */
static const char *read_label(const char *line, char *label)
{
	for (; *line != '"'; line++) {
		if (*line == '\\')
			assert_non_null(strchr("\\\"", *++line));
		assert_true(*line);
		*label++ = *line;
	}
	*label = '\0';
	return line + 1;
}

PROPERTY(prometheus_has_one_series_for_each_name, SEEDS)
{
	static const char series[] = "stalltop_cpu_seconds_total{name=\"";
	struct error err;
	struct consumer *exporter = consumer_open(&prometheus_ops, &fixture.query, 0);
	const struct table *table = publish();
	char *text, label[TEXT_SIZE];
	size_t length, seen = 0;
	FILE *out = xopen_memstream(&text, &length);

	exporter->consume(exporter, table->frame, out, &err);
	fclose(out);
	for (char *rest = text; *rest;) {
		const char *line = take_line(&rest, "\n");
		size_t namesakes = 0;

		assert_true(strncmp(line, "# ", 2) == 0 || strncmp(line, "stalltop_", 9) == 0);
		if (strncmp(line, series, strlen(series)) != 0)
			continue;
		line = read_label(line + strlen(series), label);
		for (size_t i = 0; i < TASKS; i++)
			namesakes += strcmp(table->snapshot->tasks[i].name, label) == 0;
		snprintf(label, sizeof(label), "} %zu.000000", namesakes);
		assert_string_equal(line, label);
		seen += namesakes;
	}
	assert_int_equal(seen, TASKS);
	consumer_close(exporter, &err);
	free(text);
}

PROPERTY(tiptops_layout_has_one_line_for_each_row, SEEDS)
{
	fixture.query.commands = chance_below(2);

	char *text = printed(publish(), OUTPUT_COMPAT), *rest = text;

	while (!strstr(take_line(&rest, "\n"), "COMMAND"))
		continue;
	for (long pid = 1; pid <= TASKS; pid++)
		assert_int_equal(strtol(take_line(&rest, "\n"), NULL, 10), pid);
	assert_string_equal(rest, "\n");
	free(text);
}

static int use_utf8(void **state __attribute__((unused)))
{
	return setlocale(LC_CTYPE, "C.UTF-8") ? 0 : -1;
}

#define ESCAPING_TEST(name) cmocka_unit_test_setup_teardown(name, use_utf8, chance_finish)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ESCAPING_TEST(text_has_one_aligned_line_for_each_row_in_utf8_and_ascii),
		ESCAPING_TEST(json_gives_every_text_back),
		ESCAPING_TEST(csv_gives_every_text_back_and_none_as_a_formula),
		ESCAPING_TEST(prometheus_has_one_series_for_each_name),
		ESCAPING_TEST(tiptops_layout_has_one_line_for_each_row),
	};

	tiptop_register();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
