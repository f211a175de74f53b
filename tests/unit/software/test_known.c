/* The loader of data/programs.ini, and its patterns. */
#include <string.h>

#include "../unit.h"
#include "stalltop/base/embedded.h"
#include "stalltop/software/identify.h"

static struct arena arena;
static struct software_list known;
static struct error err;

static int load(const char *text)
{
	struct ini_file file;

	arena_free(&arena);
	known = (struct software_list){ 0 };
	assert_int_equal(text ? ini_parse(&file, &arena, "a.ini", text, &err)
			      : ini_parse_embedded(&file, &arena, SOFTWARE_LIST_PATH, &err),
			 0);
	return software_list_load(&known, &file, &arena, &err);
}

static const char *words_for(enum software_key key, const char *name)
{
	const char *words = software_list_words(
		software_known(), software_list_match(software_known(), key, name), &arena);

	return words ? words : "";
}

TEST(the_built_in_file_has_no_error)
{
	if (load(NULL) < 0)
		fail_msg("%s", err.message);
}

TEST(a_star_opens_only_its_own_end)
{
	static const struct {
		const char *name;
		software_mask mask;
	} cases[] = { { "a b", 15 }, { "a bc", 2 | 8 }, { "ca b", 4 | 8 }, { "ca bc", 8 },
		      { "b", 0 },    { "", 0 },		{ "x", 1 } };

	assert_int_equal(load("[software whole]\nfiles = x , a b\n[software start]\nfiles = a b*\n"
			      "[software end]\nfiles = *a b\n[software part]\nfiles = *a b*"),
			 0);
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		assert_int_equal(software_list_match(&known, SOFTWARE_FILES, cases[i].name),
				 cases[i].mask);
}

TEST(a_file_can_be_of_several_kinds)
{
	assert_string_equal(words_for(SOFTWARE_FILES, "libnode.so.108"), "v8 node");
	assert_string_equal(words_for(SOFTWARE_FILES, "node_exporter"), "");
	assert_string_equal(words_for(SOFTWARE_FILES, "postgres_exporter"), "");
	assert_string_equal(words_for(SOFTWARE_FILES, "libc-client.so.2007e"), "");
}

TEST(an_error_names_its_line_and_cause)
{
	static const char *const cases[][2] = {
		{ "[program a]", "a.ini:1: a section must be [software WORD]" },
		{ "[software a]\n[software a]", "a.ini:2: [software a] is given twice" },
		{ "[software a]\nfiles = a\nfiles = b", "a.ini:3: files is given twice" },
		{ "[software a]\nfile = a", "a.ini:2: unknown key 'file'" },
		{ "[software a]\nfiles = a,", "a.ini:2: item 2 of files has no name" },
		{ "[software a]\nfiles = *", "a.ini:2: item 1 of files has no name" },
		{ "[software a]\nunless = b", "a.ini:2: no earlier section is [software b]" },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		assert_true(load(cases[i][0]) < 0);
		assert_memory_equal(err.message, cases[i][1], strlen(cases[i][1]));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_built_in_file_has_no_error),
		cmocka_unit_test(a_star_opens_only_its_own_end),
		cmocka_unit_test(a_file_can_be_of_several_kinds),
		cmocka_unit_test(an_error_names_its_line_and_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
