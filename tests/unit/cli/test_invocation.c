/* A made-up pair of commands shows that all option policy follows from the rows. */
#include <string.h>

#include "../unit.h"
#include "stalltop/cli/command.h"

struct sample_options {
	bool fast, slow;
	unsigned long rounds;
	const char *label, *shared;
};

static const struct option_spec common_rows[] = {
	{ "label", 0, "TEXT", "", OPTION_FIELD(struct sample_options, label, option_parse_text) },
	{ "shared", 0, "TEXT", "", OPTION_FIELD(struct sample_options, shared, option_parse_text),
	  .scope = OPTION_EVERY_COMMAND },
	{ 0 }
};

static const struct option_spec own_rows[] = {
	{ "fast", 'f', NULL, "", OPTION_FIELD(struct sample_options, fast, option_parse_flag),
	  .replaces = { "slow" } },
	{ "slow", 0, NULL, "", OPTION_FIELD(struct sample_options, slow, option_parse_flag),
	  .replaces = { "fast" } },
	{ "rounds", 'r', "N", "", OPTION_FIELD(struct sample_options, rounds, option_parse_count),
	  .preset = "3", .max = 9, .suits = invocation_has_no_program },
	{ 0 }
};

static const struct command table = {
	.groups = { { "Common", common_rows, 0 } },
	.options_size = sizeof(struct sample_options),
};

static const struct command sample = {
	.name = "sample",
	.groups = { { "Common", common_rows, 0 }, { NULL, own_rows, 0 } },
	.options_size = sizeof(struct sample_options),
};

static const struct command *const commands[] = { &table, &sample, NULL };

static struct invocation call;
static struct error err;

/* Returns NULL if a step fails. */
static const struct sample_options *start(const char *file, const char *line)
{
	static char words[128], *argv[16];
	int argc = 0;

	invocation_release(&call);
	call = (struct invocation){ .commands = commands, .command = &sample };
	snprintf(words, sizeof(words), "stalltop sample %s", line);
	for (char *rest = words; (argv[argc] = strtok_r(NULL, " ", &rest));)
		argc++;
	if (invocation_parse(&call, argc, argv, NULL, &err) < 0 ||
	    invocation_apply_typed(&call, &err) < 0 ||
	    config_add_text(&call.config, "my.ini", file, &err) < 0 ||
	    invocation_read_options(&call, &err) < 0 || invocation_resolve(&call, &err) < 0)
		return NULL;
	return call.options;
}

TEST(a_preset_yields_to_a_file_and_the_file_to_the_command_line)
{
	assert_int_equal(start("", "")->rounds, 3);
	assert_null(invocation_find(&call, "rounds"));
	assert_int_equal(start("[options sample]\nrounds = 4", "")->rounds, 4);
	assert_int_equal(start("[options sample]\nrounds = 4", "-r5")->rounds, 5);
	assert_int_equal(start("[options]\nrounds = 4\n[options sample]\nrounds =", "")->rounds, 3);
}

TEST(an_option_replaces_a_conflicting_one_only_from_an_earlier_place)
{
	assert_false(start("[options]\nslow = yes", "--fast")->slow);
	assert_true(start("[options]\nslow = yes", "--no-fast")->slow);
	assert_true(start("", "--slow --fast")->slow);
}

TEST(the_tables_options_reach_another_command_only_if_their_rows_say_so)
{
	const struct sample_options *options = start("[options]\nlabel = a\nshared = b", "");

	assert_null(options->label);
	assert_string_equal(options->shared, "b");
}

TEST(a_value_that_does_not_suit_the_run_is_dropped_unless_it_was_typed)
{
	assert_int_equal(start("[options]\nrounds = 4", "-- true")->rounds, 3);
	assert_int_equal(start("", "-r4 -- true")->rounds, 4);
}

TEST(a_mistake_names_the_option_as_it_was_given)
{
	assert_null(start("", "-r10"));
	assert_non_null(strstr(err.message, "-r: expected"));
	assert_null(start("[options]\n\nrounds = 10", ""));
	assert_non_null(strstr(err.message, "my.ini:3: rounds: expected"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_preset_yields_to_a_file_and_the_file_to_the_command_line),
		cmocka_unit_test(an_option_replaces_a_conflicting_one_only_from_an_earlier_place),
		cmocka_unit_test(
			the_tables_options_reach_another_command_only_if_their_rows_say_so),
		cmocka_unit_test(a_value_that_does_not_suit_the_run_is_dropped_unless_it_was_typed),
		cmocka_unit_test(a_mistake_names_the_option_as_it_was_given),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
