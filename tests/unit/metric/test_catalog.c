#include <string.h>

#include "fixture.h"

#define ZEN4_PATH "data/cpus/zen4.ini"

static void expect_refusal(const char *path, const char *text, const char *message)
{
	struct error err;
	struct catalog *catalog = load_with((struct embedded_file){ path, text }, &err);

	if (catalog)
		assert_null(metrics_new(catalog, &zen4, &err));
	catalog_free(catalog);
	assert_string_equal(err.message, message);
}

TEST(every_column_is_explained_and_fits_its_title)
{
	const struct column *column;
	size_t count = 0;

	fixture_open_with(NULL, &zen4);
	for (; (column = catalog_column(fixture.catalog, count)); count++) {
		assert_true(strlen(column->help) > 10);
		assert_true((int)strlen(column->title) < column->width);
	}
	assert_true(count > catalog_script_columns(fixture.catalog)->count);
}

TEST(names_match_in_any_case_or_get_a_suggestion)
{
	struct error err;

	fixture_open_with(NULL, &zen4);
	assert_string_equal(fixture_column("LLC_mpki")->id, "llc_mpki");
	assert_null(catalog_find_column(fixture.catalog, "backend", &err));
	assert_string_equal(err.message, "unknown column 'backend'; did you mean 'backend_pct'?");
	assert_null(catalog_find_screen(fixture.catalog, "qqqqqq", &err));
	assert_non_null(strstr(err.message, "unknown screen 'qqqqqq' (choose from default, "));
	assert_true(catalog_set_term(fixture.catalog, "ipc", 1, &err) < 0);
	assert_string_equal(err.message, "'ipc' is not a term");
}

TEST(a_new_column_is_one_entry_however_it_was_saved)
{
	const char *text = "[Column cpi]\r\nFormula = 1 / IPC\r\nWARN = cpi > 2\r\n";
	struct error err;

	fixture_open_with(load_with((struct embedded_file){ "data/more.ini", text }, &err), &zen4);
	fixture_open(&zen4, ALL_EVENTS);
	fixture_zen4_task(1, "slow", 1, 0.25, 0.8, 30);
	fixture_publish();
	assert_near(fixture_value(1, "cpi"), 4, QUALITY_MEASURED);
	assert_true(fixture_cell(1, "cpi").warn);
}

TEST(a_mistake_in_a_definition_has_its_file_and_line)
{
	expect_refusal("data/x.ini", "[column a]\nformula = ipx",
		       "data/x.ini:2: unknown name 'ipx'; did you mean 'ipc'?");
	expect_refusal("data/x.ini", "[column a]\nfromula = 1",
		       "data/x.ini:2: unknown key 'fromula'; did you mean 'formula'?");
	expect_refusal("data/x.ini", "[term a]\nformula = a", "data/x.ini:2: unknown name 'a'");
	expect_refusal("data/x.ini", "[column IPC]\nformula = 1",
		       "data/x.ini:1: the name 'IPC' is taken");
	expect_refusal("data/x.ini", "[column a]\nwidth = 4",
		       "data/x.ini:1: a column needs either 'formula' or 'field'");
	expect_refusal("data/x.ini", "[column a]\nformula = 1\npriority = 10",
		       "data/x.ini:3: priority must be a whole number from 1 to 9");
	expect_refusal("data/x.ini", "[rule a]\nwhen = 1",
		       "data/x.ini:1: this rule needs 'verdict'");
	expect_refusal("data/x.ini", "[term a]\nformula = 1\nformula = 2",
		       "data/x.ini:3: 'formula' is set twice");
}

TEST(a_mistake_in_a_cpu_has_its_file_and_line)
{
	expect_refusal(ZEN4_PATH, "[cpu]\nmatch = amd\ninherit = zen5",
		       ZEN4_PATH ":1: inheritance is circular or deeper than 16");
	expect_refusal(
		ZEN4_PATH, "[cpu]\nmatch = amd\ninherit = zen\nalways_on = stalls",
		ZEN4_PATH
		":4: unknown event 'stalls' (choose from cycles, instructions, ex_ret_brn, ex_ret_brn_misp)");
	expect_refusal(ZEN4_PATH, "[cpu]\nmatch = amd\ninherit = zen\n[constants]\nwidth = cycles",
		       ZEN4_PATH ":5: 'width' is not a fixed number");
	expect_refusal(ZEN4_PATH, "[cpu]\nmatch = amd",
		       ZEN4_PATH ":1: the first events must be cycles and instructions");
}

/* Adds a set that only this version of Zen 4 can count, and returns it. */
static unsigned open_with_retries(void)
{
	struct embedded_file files[128] = {
		{ "data/cpus/new.ini", "[cpu]\nmatch = amd\ninherit = zen4\n"
				       "[events]\nmisp = 0xc3\nshared = 0xc4\n"
				       "[quantities]\nretries = if(smt, shared, misp)" },
	};
	size_t count = 1;
	struct error err;

	for (const struct embedded_file *file = embedded_files; file->path; file++)
		files[count++] = *file;
	files[count] = (struct embedded_file){
		"data/more.ini", "[set retry]\nanchor = instructions\n"
				 "[quantity retries]\nset = retry\n"
				 "[column retry_pki]\nformula = 1000 * retries / instructions"
	};
	fixture_open_with(catalog_load(files, NULL, &err), &zen4);
	fixture_open(&zen4, 2);

	const unsigned set = metrics_cpu_events(fixture.metrics)->set_count - 1;

	fixture_plan_rest(set, 1);
	return set;
}

TEST(a_further_set_is_counted_only_while_it_is_shown)
{
	struct demand demand;
	const unsigned added = open_with_retries();
	const struct event_set *set = &metrics_cpu_events(fixture.metrics)->sets[0][added];

	assert_string_equal(metrics_set_name(fixture.metrics, added), "retry");
	assert_int_equal(set->count, 2);
	assert_string_equal(set->events[0].name, "instructions");
	assert_string_equal(set->events[1].name, "misp");
	query_demand(&fixture.query, fixture.analysis, &demand);
	assert_int_equal(demand.sets, 0);
	fixture.query.sort = fixture_column("retry_pki");
	fixture_requery();
	query_demand(&fixture.query, fixture.analysis, &demand);
	assert_int_equal(demand.sets, 1U << added);
}

TEST(a_further_set_is_put_on_the_scale_of_its_leader)
{
	const struct reading readings[] = {
		{ 0, SECOND, SECOND, { 3e9, 2e9 } },
		{ 1, SECOND, SECOND / 10, { 1e8, 5e6 } },
	};

	open_with_retries();
	fixture_task(1, "watched", 1, readings, 2);
	fixture_task(2, "not_yet", 1, readings, 1);
	fixture_publish();
	assert_near(fixture_value(1, "retry_pki"), 50, QUALITY_SCALED);
	assert_quality(fixture_value(2, "retry_pki"), QUALITY_PENDING);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(every_column_is_explained_and_fits_its_title),
		FIXTURE_TEST(names_match_in_any_case_or_get_a_suggestion),
		FIXTURE_TEST(a_new_column_is_one_entry_however_it_was_saved),
		FIXTURE_TEST(a_mistake_in_a_definition_has_its_file_and_line),
		FIXTURE_TEST(a_mistake_in_a_cpu_has_its_file_and_line),
		FIXTURE_TEST(a_further_set_is_counted_only_while_it_is_shown),
		FIXTURE_TEST(a_further_set_is_put_on_the_scale_of_its_leader),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
