/* A made-up table in each format. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "../unit.h"
#include "stalltop/export/output.h"
#include "stalltop/report/script_format.h"

#define WHEN "2026-01-31T09:30:02.004Z"
#define WHEN_NS UINT64_C(1769851802004000000)

static const struct column columns[] = {
	{ .id = "name", .title = "NAME", .type = COLUMN_TEXT, .width = 4 },
	{ .id = "pid", .title = "PID", .format = FORMAT_INTEGER, .width = 3 },
	{ .id = "ipc", .title = "IPC", .format = FORMAT_FIXED2, .width = 4 },
};
static const struct column *const shown[] = { &columns[0], &columns[1], &columns[2] };
static struct cell cells[2][3];
static struct row rows[2];
static struct plan plan;
static struct snapshot snapshot;
static struct query query;
static struct table table;
static struct catalog *catalog;
static struct metrics *metrics;
static char *output;

static int make_table(void **state)
{
	static const struct frame_row running, exited = { .exited = true };
	static struct note note = { "uncounted", "3 tasks are uncounted" };

	(void)state;
	cells[0][0] = (struct cell){ .text = "数据库" };
	cells[0][1] = (struct cell){ .value = value_measured(4194303) };
	cells[0][2] = (struct cell){ .value = { 0.25, QUALITY_ESTIMATED } };
	cells[1][0] = (struct cell){ .text = "a/b" };
	cells[1][1] = (struct cell){ .value = value_measured(7) };
	cells[1][2] = (struct cell){ .value = value_absent(QUALITY_DENIED) };
	rows[0] = (struct row){ .source = &running, .cells = cells[0] };
	rows[1] = (struct row){ .source = &exited, .cells = cells[1] };
	plan = (struct plan){ .counters = COUNTERS_SOFTWARE,
			      .fallback = FALLBACK_NO_PMU,
			      .reason = "this VM has no PMU" };
	snapshot = (struct snapshot){ .wall_time_ns = WHEN_NS,
				      .interval_ns = 2001000000,
				      .plan = &plan,
				      .engine = ENGINE_TASK,
				      .system.cpu_count = 2,
				      .notes = { &note, 1 } };
	table = (struct table){ .metrics = metrics,
				.snapshot = &snapshot,
				.query = &query,
				.columns = shown,
				.column_count = ARRAY_LENGTH(shown),
				.rows = rows,
				.row_count = ARRAY_LENGTH(rows) };
	table.summary =
		(struct summary){ .cpu_pct = value_measured(187.25),
				  .ipc = value_absent(QUALITY_UNSUPPORTED),
				  .backend_pct = value_absent(QUALITY_UNSUPPORTED),
				  .ghz = { 3, QUALITY_SCALED },
				  .monitor = { value_measured(0.5), value_measured(10),
					       value_measured(4096), value_absent(QUALITY_PENDING),
					       value_measured(25), value_measured(0.5) },
				  .judged_pct = value_measured(90),
				  .wasted_cpu_pct = { 0, QUALITY_ESTIMATED },
				  .sentence = "All is well." };
	return 0;
}

static const char *written(enum output_format format, bool first)
{
	size_t length;

	free(output);

	FILE *out = xopen_memstream(&output, &length);

	output_ops(format)->write_table(out, &table, first);
	fclose(out);
	return output;
}

TEST(json_is_one_line_with_nulls_and_their_reasons)
{
	assert_string_equal(
		written(OUTPUT_JSON, true),
		"{\"schema\":1,\"time\":\"" WHEN "\",\"interval_s\":2.001,\"view\":\"processes\","
		"\"counters\":\"software\",\"backend_basis\":null,\"engine\":\"task\","
		"\"kernel_mode\":false,\"notes\":[\"this VM has no PMU\",\"3 tasks are uncounted\"],"
		"\"system\":{\"cpu_pct\":187.25,\"unattributed_cpu_pct\":0,\"ipc\":null,"
		"\"backend_pct\":null,\"ghz\":3,\"quality\":{\"ipc\":\"unsupported\","
		"\"backend_pct\":\"unsupported\",\"ghz\":\"scaled\"}},"
		"\"monitor\":{\"cpu_pct\":0.5,\"cpu_ms\":10,\"resident_bytes\":4096,"
		"\"taxed_switches_per_s\":null,\"switch_cost_us\":25,\"switch_tax_cpu_pct\":0.5,"
		"\"quality\":{\"taxed_switches_per_s\":\"pending\"}},"
		"\"summary\":{\"text\":\"All is well.\",\"judged_pct\":90,\"wasted_cpu_pct\":0,"
		"\"quality\":{\"wasted_cpu_pct\":\"estimated\"},\"short_of_cpus\":false,\"throttled\":null,"
		"\"culprit\":null},"
		"\"short_lived\":null,"
		"\"rows\":["
		"{\"name\":\"数据库\",\"pid\":4194303,\"ipc\":0.25,\"quality\":{\"ipc\":\"estimated\"}},"
		"{\"name\":\"a/b\",\"pid\":7,\"ipc\":null,\"exited\":true,"
		"\"quality\":{\"ipc\":\"denied\"}}]}\n");
}

TEST(csv_has_one_header_and_says_which_values_were_not_measured)
{
	assert_string_equal(written(OUTPUT_CSV, true), "time,name,pid,ipc,quality\r\n" WHEN
						       ",数据库,4194303,0.25,ipc:estimated\r\n" WHEN
						       ",a/b,7,,ipc:denied exited\r\n");
	assert_null(strstr(written(OUTPUT_CSV, false), "quality"));
}

TEST(a_name_stays_one_cell_of_text_in_a_spreadsheet)
{
	const char *const names[][2] = {
		{ "a,\"b\"", ",\"a,\"\"b\"\"\"," },
		{ "=1+1", ",\"'=1+1\"," },
		{ " @SUM(1)", ",\"' @SUM(1)\"," },
		{ "-bash", ",\"'-bash\"," },
		{ "+1", ",\"'+1\"," },
		{ "a;=1", ",\"a;=1\"," },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		cells[0][0].text = names[i][0];
		assert_non_null(strstr(written(OUTPUT_CSV, false), names[i][1]));
	}
}

TEST(text_aligns_wide_names_and_never_cuts_a_number)
{
	assert_string_equal(written(OUTPUT_TEXT, true),
			    "stalltop  db-7  " WHEN
			    "  software counters: this VM has no PMU (stalltop doctor)\n"
			    "CPU 187% of 200\n"
			    "All is well.\n"
			    "Note: 3 tasks are uncounted\n"
			    "NAME       PID   IPC\n"
			    "数据库 4194303 ~0.25\n"
			    "a/b          7     - (exited)\n");
}

TEST(numbers_are_rounded_and_never_minus_zero)
{
	const struct {
		double number;
		const char *text;
	} cases[] = {
		{ 0, "0" },	      { -0.0, "0" },	    { -0.0001, "-0.0001" },
		{ 0.1 + 0.2, "0.3" }, { 1.23456, "1.235" }, { 99.999, "100" },
		{ 100, "100" },	      { -2.5, "-2.5" },	    { 12345678901.4, "12345678901" },
		{ 1e300, "1e+300" },  { 0.0004, "0.0004" }, { 0.0123456, "0.0123" },
		{ 0.09996, "0.1" },   { 0.1234, "0.123" },  { -1.2345e-9, "-0.00000000123" },
		{ 1e-300, "1e-300" },
	};
	char buffer[NUMBER_TEXT_SIZE];

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		assert_string_equal(script_format_number(cases[i].number, buffer), cases[i].text);
}

static int load_metrics(void **state)
{
	const struct machine machine = { .hostname = "db-7", .core_type_count = 1 };
	struct error err;

	(void)state;
	catalog = catalog_load(embedded_files, NULL, &err);
	metrics = catalog ? metrics_new(catalog, &machine, &err) : NULL;
	return metrics ? 0 : -1;
}

static int free_metrics(void **state)
{
	(void)state;
	free(output);
	metrics_free(metrics);
	catalog_free(catalog);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(json_is_one_line_with_nulls_and_their_reasons, make_table),
		cmocka_unit_test_setup(csv_has_one_header_and_says_which_values_were_not_measured,
				       make_table),
		cmocka_unit_test_setup(a_name_stays_one_cell_of_text_in_a_spreadsheet, make_table),
		cmocka_unit_test_setup(text_aligns_wide_names_and_never_cuts_a_number, make_table),
		cmocka_unit_test_setup(numbers_are_rounded_and_never_minus_zero, make_table),
	};

	setlocale(LC_CTYPE, "C.UTF-8");
	return cmocka_run_group_tests(tests, load_metrics, free_metrics);
}
