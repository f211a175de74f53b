/* A user's files, from their text to the cells. */
#include <stdlib.h>
#include <string.h>

#include "fixture.h"
#include "stalltop/base/ini.h"
#include "stalltop/model/user_event.h"

#define CPU_PATH "/etc/stalltop/cpus/lab.ini"

static struct catalog *load(const char *path, const char *text, struct error *err)
{
	struct arena arena = { 0 };
	struct ini_file files[2] = { 0 };
	struct catalog *catalog = ini_parse(files, &arena, path, text, err) < 0
					  ? NULL
					  : catalog_load(embedded_files, files, err);

	arena_free(&arena);
	return catalog;
}

static void open_with(const char *path, const char *text)
{
	struct error err;
	struct catalog *catalog = load(path, text, &err);

	if (!catalog)
		fail_msg("%s", err.message);
	fixture_open_with(catalog, &zen4);
	fixture_open(&zen4, ALL_EVENTS);
}

static void expect_refusal(const char *path, const char *text, const char *part)
{
	struct error err;

	assert_null(load(path, text, &err));
	if (!strstr(err.message, part))
		fail_msg("'%s' lacks '%s'", err.message, part);
}

/* `head`, then `count` times `format`, which gets n and then n - 1 twice. The caller frees it. */
#define REPEATED(text, head, count, format)                    \
	do {                                                   \
		size_t length;                                 \
		FILE *out = xopen_memstream(text, &length);    \
		fputs(head, out);                              \
		for (int n = 1; n <= (count); n++)             \
			fprintf(out, format, n, n - 1, n - 1); \
		fclose(out);                                   \
	} while (0)

static const char *shown(pid_t pid, const char *id)
{
	static char text[CELL_TEXT_SIZE];
	const struct cell cell = fixture_cell(pid, id);

	return cell_format(fixture_column(id), &cell, text);
}

TEST(a_changed_threshold_reaches_the_built_in_columns_even_through_a_later_term)
{
	open_with("c", "[term mine]\nformula = 2\n[term IPC_threshold]\nformula = mine + 0.5");
	fixture_zen4_task(1, "a", 1, 2.4, 0.1, 0);
	fixture_zen4_task(2, "b", 1, 2.6, 0.1, 0);
	fixture_publish();
	assert_near(fixture_value(1, "low_ipc"), 1, QUALITY_MEASURED);
	assert_near(fixture_value(2, "low_ipc"), 0, QUALITY_MEASURED);
}

TEST(an_override_changes_only_the_keys_that_it_gives)
{
	open_with("c", "[column IPC]\ndecimals = 4\n[screen default]\nsoftware = pid name");
	fixture_zen4_task(1, "a", 1, 1.25, 0.1, 0);
	fixture_publish();
	assert_string_equal(shown(1, "ipc"), "1.2500");
	assert_string_equal(fixture_column("ipc")->id, "ipc");
	assert_string_equal(fixture_column("ipc")->title, "IPC");
	assert_int_equal(fixture.query.screen->software.count, 2);
	assert_true(fixture.query.screen->hardware.count > 2);
}

TEST(a_users_rule_comes_before_the_built_in_ones)
{
	open_with("c", "[verdict fast]\nlabel = fast\nhelp = h\nstrength = 1\n"
		       "[rule fast]\nwhen = ipc > 2\nverdict = fast\nreason = r");
	fixture_zen4_task(1, "a", 1, 3, 0.1, 0);
	fixture_zen4_task(2, "b", 1, 1.5, 0.1, 0);
	fixture_publish();
	assert_string_equal(fixture_cell(1, "verdict").text, "fast");
	assert_string_equal(fixture_cell(2, "verdict").text, "ok");
}

TEST(a_bare_column_shows_three_digits_under_an_inert_title)
{
	open_with("c", "[options]\nx = 1\nx = 2\n[screen s]\nhardware = small big\n"
		       "[column small]\nformula = ipc /\t1000\n"
		       "[column big]\nformula = cycles\ntitle = a\033[2Jb");
	fixture_zen4_task(1, "a", 1, 1.234, 0.1, 0);
	fixture_publish();
	assert_string_equal(shown(1, "small"), "0.00123");
	assert_string_equal(shown(1, "big"), "3.0G");
	assert_int_equal(fixture_column("small")->width, 8);
	assert_string_equal(fixture_column("big")->title, "a?[2Jb");
}

TEST(pasted_text_means_what_it_looks_like)
{
	open_with("c", "[events]\ne = 'cpu/event=1/' # walks\n"
		       "[column c]\nformula\u00a0=\u00a02\u00a0* 3 # six\ntitle = N #");
	fixture_zen4_task(1, "a", 1, 1, 0.1, 0);
	fixture_publish();
	assert_string_equal(shown(1, "c"), "6");
	assert_string_equal(fixture_column("c")->title, "N #");
	assert_string_equal(catalog_user_event(fixture.catalog, 0)->pmu, "cpu");
}

TEST(quotes_round_a_whole_title_are_not_part_of_it)
{
	open_with("c", "[column ipc]\ntitle = \"I # C\" # mine\nhelp = 'Fast' or 'slow'");
	assert_string_equal(fixture_column("ipc")->title, "I # C");
	assert_string_equal(fixture_column("ipc")->help, "'Fast' or 'slow'");
}

TEST(a_term_like_a_threshold_is_a_typo_only_if_nothing_uses_it)
{
	expect_refusal("c", "\n[term ipc_treshold]\nformula = 0.5",
		       "c:2: nothing uses the term 'ipc_treshold'; did you mean 'ipc_threshold'?");
	open_with("c", "[term ipc_threshold2]\nformula = 2\n[term spare]\nformula = 1\n"
		       "[advice a]\ntext = Aim for {IPC_threshold2}.");
}

TEST(a_mistake_has_its_file_line_and_cause)
{
	static const char *const cases[][2] = {
		{ "[event]\na = cs", "c:1: unknown section 'event'; did you mean 'events'?" },
		{ "[thresholds]\nipc = 1",
		  "c:1: a threshold is a term, such as [term ipc_threshold]" },
		{ "[screen s]\ncolumns = pid",
		  "c:2: unknown key 'columns' (choose from hardware, software," },
		{ "[column a]\nformula = 1\nformat = %5.1f",
		  "c:3: unknown format '%5.1f' (choose from " },
		{ "[screen s]\nhardware = %CPU",
		  "c:2: unknown column '%CPU'; did you mean 'cpu_pct'?" },
		{ "[column a]\nformula = page-faults / 2",
		  "c:2: to use 'page-faults' in a formula, give it a name in [events]" },
		{ "[column a]\nformula = cycels-faults",
		  "c:2: unknown name 'cycels'; did you mean 'cycles'?" },
		{ "[events]\nipc = cs", "c:2: the name 'ipc' is taken" },
		{ "[events]\na-b = cs", "c:2: this event needs a name of letters" },
		{ "[events]\na = cpu/event=zz/", "c:2: event must be a number" },
		{ "[events]\na = cpu/event=1", "c:2: expected PMU/TERMS/" },
		{ "[events]\na = ../event=1/", "c:2: expected PMU/TERMS/" },
		{ "[events]\na = cycles:u", "c:2: an event takes no modifier" },
		{ "[events]\na = event=1", "c:2: expected type=N config=N" },
		{ "[column quality]\nformula = 1", "c:1: the name 'quality' is taken" },
		{ "[column pid]\nformula = 1", "c:1: the field of 'pid' cannot change" },
		{ "[column a]\nformula = total(ipc)", "c:2: total() takes the name of an event" },
		{ "[column ipc]\nformula = ipc * 2", "c:2: 'ipc' depends on itself" },
		{ "[term min_cycles]\nformula = ipc", "c:2: 'min_cycles' depends on itself" },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		expect_refusal("c", cases[i][0], cases[i][1]);
	expect_refusal(CPU_PATH, "[cpu]\nmatch = arm\ninherit = zen44",
		       CPU_PATH ":3: unknown inherit 'zen44'; did you mean 'zen4'?");
}

TEST(chains_of_terms_cannot_exhaust_time_or_the_stack)
{
	char *text;

	REPEATED(&text, "[term t0]\nformula = cycles\n", 60, "[term t%d]\nformula = t%d + t%d\n");

	char *with_column = xasprintf("%s[column c]\nformula = t60 / t59", text);

	open_with("c", with_column);
	fixture_zen4_task(1, "a", 1, 1, 0.1, 0);
	fixture_publish();
	assert_near(fixture_value(1, "c"), 2, QUALITY_MEASURED);
	free(with_column);
	free(text);
	REPEATED(&text, "[term t0]\nformula = cycles\n", 900, "[term t%d]\nformula = t%d + t%d\n");
	expect_refusal("c", text, "'t128' is more than 256 operations deep");
	free(text);
	REPEATED(&text, "[cpu]\nmatch = 1\ninherit = zen4\n[terms]\nt0 = cycles\n", 60,
		 "t%d = t%d + t%d\n");
	expect_refusal(CPU_PATH, text, "limited to 2048 parts");
	free(text);
	REPEATED(&text, "[events]\n", MAX_USER_EVENTS + 1, "e%d = r%d%d\n");
	expect_refusal("c", text, "c:66: there can be at most 64 events");
	free(text);
}

TEST(only_the_events_of_shown_columns_are_demanded)
{
	struct demand demand;

	open_with("c", "[column ab]\nformula = either(a, total(b)) / i\n[column cc]\nformula = c\n"
		       "[events]\na = r1\nb = r2\nc = r3\ni = type=0 config=1");
	query_demand(&fixture.query, fixture.analysis, &demand);
	assert_int_equal(demand.events, 0);
	fixture.query.sort = fixture_column("ab");
	fixture_requery();
	query_demand(&fixture.query, fixture.analysis, &demand);
	assert_int_equal(demand.events, 3);
}

TEST(a_software_event_is_scaled_only_by_the_time_that_it_missed)
{
	open_with("c",
		  "[events]\ne = cs\nf = r1\n[column c]\nformula = e\n[column d]\nformula = f");
	*ARRAY_PUSH(fixture.plan->groups, fixture.plan->group_count) = (struct group_plan){
		.software = true,
		.count = 1,
		.events = { catalog_user_event(fixture.catalog, 0)->event },
	};
	fixture_task(1, "whole", 1, &(struct reading){ 1, SECOND, SECOND, { 10 } }, 1);
	fixture_task(2, "half", 1, &(struct reading){ 1, SECOND, SECOND / 2, { 10 } }, 1);
	fixture_zen4_task(3, "new", 1, 1, 0.1, 0);
	fixture_publish();
	assert_near(fixture_value(1, "c"), 10, QUALITY_MEASURED);
	assert_near(fixture_value(2, "c"), 20, QUALITY_SCALED);
	assert_quality(fixture_value(3, "c"), QUALITY_PENDING);
	assert_quality(fixture_value(3, "d"), QUALITY_UNSUPPORTED);
}

TEST(a_total_outlasts_idleness_and_owns_up_to_a_gap)
{
	open_with("c", "[column t]\nformula = total(cycles)");
	fixture_task(1, "a", 1, NULL, 0)->figures[FIGURE_COVERED_SECONDS].quality = QUALITY_PENDING;
	fixture_publish();
	assert_quality(fixture_value(1, "t"), QUALITY_PENDING);
	fixture_zen4_task(1, "a", 1, 1, 0.1, 0);
	fixture_publish();
	fixture_zen4_task(2, "b", 1, 1, 0.1, 0);
	fixture_publish();
	fixture_zen4_task(1, "a", 1, 1, 0.1, 0);
	fixture_zen4_task(2, "b", 1, 1, 0.1, 0)->id.start_ticks = 7;
	fixture_publish();
	assert_near(fixture_value(1, "t"), 6e9, QUALITY_MEASURED);
	assert_near(fixture_value(2, "t"), 3e9, QUALITY_MEASURED);
	fixture_task(1, "a", 1, NULL, 0)->figures[FIGURE_COVERED_SECONDS].quality = QUALITY_PENDING;
	fixture_publish();
	assert_near(fixture_value(1, "t"), 9e9, QUALITY_SCALED);
}

/* Such a file may be older than the built-in definitions of the same names. */
TEST(a_users_names_are_their_own_and_change_no_built_in_formula)
{
	open_with("c", "[events]\nmajor_faults = major-faults\nlock_pct = cs\n"
		       "[term calls_pct]\nformula = 100\n[term rw_calls_per_s]\nformula = 7\n"
		       "[column fault_pct]\nformula = 90\n"
		       "[column mine]\nformula = calls_pct + rw_calls_per_s + fault_pct\n"
		       "[verdict gc]\nlabel = sweeps\nhelp = h\nstrength = 1\n"
		       "[rule sweeping]\nwhen = ipc > 2\nverdict = gc\nreason = r\n"
		       "[advice own_lines]\ntext = t\n");
	fixture_zen4_task(1, "a", 1, 3, 0.1, 0);
	fixture_zen4_task(2, "b", 1, 1.5, 0.1, 0);
	fixture_publish();
	assert_near(fixture_value(1, "mine"), 197, QUALITY_MEASURED);
	assert_string_equal(fixture_cell(1, "verdict").verdict->label, "sweeps");
	assert_string_equal(fixture_cell(2, "verdict").text, "ok");
}

TEST(a_users_cpu_wins_and_can_be_named)
{
	struct processor processor;
	struct error err;

	open_with(CPU_PATH, "[cpu]\nname = Lab\ninherit = zen4\nmatch = amd\n"
			    "[processors]\nlab = amd family=0x30");
	assert_string_equal(metrics_core_name(fixture.metrics, 0), "Lab");
	assert_int_equal(processor_find(fixture.catalog, "lab", &processor, &err), 0);
	assert_int_equal(processor.machine.core_types[0].family, 0x30);
}

TEST(a_cpu_can_extend_the_one_that_it_replaces)
{
	open_with("cpus/zen4.ini", "[cpu]\ninherit = zen4\n[constants]\nwidth = 12");
	fixture_zen4_task(1, "a", 1, 1, 0.5, 0);
	fixture_publish();
	assert_string_equal(metrics_core_name(fixture.metrics, 0), "Zen 4");
	assert_near(fixture_value(1, "backend_pct"), 25, QUALITY_MEASURED);
}

TEST(a_replaced_cpu_no_longer_matches)
{
	open_with("cpus/zen4.ini", "[cpu]\nname = Other\ninherit = generic\nmatch = arm");
	assert_null(metrics_core_name(fixture.metrics, 0));
}

TEST(a_verdict_is_a_guess_by_its_key_or_else_in_a_users_file_by_its_label)
{
	const struct verdict *verdict;
	char guesses[128] = "";

	open_with("c", "[verdict asked]\nlabel = io?\nhelp = h\nstrength = 1\n"
		       "[verdict firm]\nlabel = io?\nguess = no\nhelp = h\nstrength = 1\n"
		       "[verdict keyed]\nlabel = io\nguess = yes\nhelp = h\nstrength = 1\n");
	for (size_t i = 0, used = 0; (verdict = catalog_verdict(fixture.catalog, i)); i++)
		if (verdict->guess)
			used += snprintf(guesses + used, sizeof(guesses) - used, "%s ",
					 verdict->id);
	assert_string_equal(
		guesses,
		"likely_cpu likely_memory spinning false_sharing contention faults syscalls gc asked keyed ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(
			a_changed_threshold_reaches_the_built_in_columns_even_through_a_later_term),
		FIXTURE_TEST(an_override_changes_only_the_keys_that_it_gives),
		FIXTURE_TEST(a_users_rule_comes_before_the_built_in_ones),
		FIXTURE_TEST(a_bare_column_shows_three_digits_under_an_inert_title),
		FIXTURE_TEST(pasted_text_means_what_it_looks_like),
		FIXTURE_TEST(quotes_round_a_whole_title_are_not_part_of_it),
		FIXTURE_TEST(a_term_like_a_threshold_is_a_typo_only_if_nothing_uses_it),
		FIXTURE_TEST(a_mistake_has_its_file_line_and_cause),
		FIXTURE_TEST(chains_of_terms_cannot_exhaust_time_or_the_stack),
		FIXTURE_TEST(only_the_events_of_shown_columns_are_demanded),
		FIXTURE_TEST(a_software_event_is_scaled_only_by_the_time_that_it_missed),
		FIXTURE_TEST(a_total_outlasts_idleness_and_owns_up_to_a_gap),
		FIXTURE_TEST(a_verdict_is_a_guess_by_its_key_or_else_in_a_users_file_by_its_label),
		FIXTURE_TEST(a_users_names_are_their_own_and_change_no_built_in_formula),
		FIXTURE_TEST(a_users_cpu_wins_and_can_be_named),
		FIXTURE_TEST(a_cpu_can_extend_the_one_that_it_replaces),
		FIXTURE_TEST(a_replaced_cpu_no_longer_matches),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
