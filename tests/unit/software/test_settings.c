/* The settings of real processes, and the loader of data/settings.ini. */
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../unit.h"
#include "stalltop/base/embedded.h"
#include "stalltop/software/settings.h"

static struct arena arena;
static struct error err;

static int free_arena(void **state)
{
	(void)state;
	arena_free(&arena);
	return 0;
}

static int load(const char *text)
{
	struct setting_list known = { 0 };
	struct ini_file file;

	assert_int_equal(text ? ini_parse(&file, &arena, "a.ini", text, &err)
			      : ini_parse_embedded(&file, &arena, SETTING_LIST_PATH, &err),
			 0);
	return setting_list_load(&known, &file, &arena, &err);
}

/* Returns the words of a shell with that argument and that variable, each between blanks. It is
 * taken for a JVM. */
static const char *words_of(const char *argument, const char *variable)
{
	const char *const argv[] = { "sh", "-c", "echo; read line <&1", argument, NULL };
	const char *const environment[] = { "SECRET=hunter2", variable, NULL };
	posix_spawn_file_actions_t actions;
	int ends[2];
	pid_t pid;

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	assert_int_equal(posix_spawn(&pid, "/bin/sh", &actions, NULL, (char *const *)argv,
				     (char *const *)environment),
			 0);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	assert_int_equal(read(ends[0], &(char){ 0 }, 1), 1);

	const char *words = settings_words(settings_find(pid), "jvm glibc jemalloc", &arena);

	close(ends[0]);
	waitpid(pid, NULL, 0);
	return arena_printf(&arena, " %s ", words ? words : "");
}

TEST(the_built_in_file_has_no_error)
{
	if (load(NULL) < 0)
		fail_msg("%s", err.message);
}

TEST(a_setting_is_found_wherever_its_program_takes_it_and_not_in_look_alikes)
{
	static const struct {
		const char *argument, *variable, *word;
		bool found;
	} cases[] = {
		{ "-XX:+UseLargePages", NULL, " jvm_large_pages ", true },
		{ "-XX:-UseLargePages", NULL, " jvm_large_pages ", false },
		{ "a", "JAVA_TOOL_OPTIONS=-Xss1m '-XX:+UseLargePages'", " jvm_large_pages ", true },
		{ "a", "NOTE=MY_OPTIONS=-XX:+UseLargePages", " jvm_large_pages ", false },
		{ "a", "GLIBC_TUNABLES=glibc.malloc.arena_max=2:glibc.malloc.hugetlb=1",
		  " glibc_hugetlb ", true },
		{ "a", "GLIBC_TUNABLES=glibc.malloc.hugetlb=0", " glibc_hugetlb ", false },
		{ "a", "JE_MALLOC_CONF=narenas:2,thp:always", " jemalloc_thp ", true },
		{ "a", "MALLOC_CONF=metadata_thp:always", " jemalloc_thp ", false },
		{ "a", "NODE_OPTIONS=--max-old-space-size=64", " v8_old_space ", false },
		{ "a", NULL, " known ", true },
		{ "a", NULL, "hunter2", false },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		if (!strstr(words_of(cases[i].argument, cases[i].variable), cases[i].word) ==
		    cases[i].found)
			fail_msg("case %zu", i);
}

TEST(an_environment_that_is_cut_short_is_not_known)
{
	assert_null(strstr(words_of("a", arena_printf(&arena, "A=%131060s", "")), " known "));
}

TEST(a_process_that_has_turned_huge_pages_off_is_known_by_its_status)
{
	for (int disabled = 1; disabled >= 0; disabled--) {
		if (prctl(PR_SET_THP_DISABLE, disabled, 0, 0, 0) < 0 ||
		    access("/sys/kernel/mm/transparent_hugepage", F_OK) < 0)
			skip();
		assert_int_equal(strstr(words_of("a", NULL), " thp_disabled ") != NULL, disabled);
	}
}

TEST(an_error_names_its_line_and_cause)
{
	static const char *const cases[][2] = {
		{ "[software a]", "a.ini:1: a section must be [setting WORD]" },
		{ "[setting a]\nargument = b", "a.ini:2: unknown key 'argument'" },
		{ "[setting a]\nlines = b", "a.ini:1: 'file' and 'lines' need each other" },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		assert_true(load(cases[i][0]) < 0);
		assert_memory_equal(err.message, cases[i][1], strlen(cases[i][1]));
	}
}

TEST(an_environment_that_a_title_has_overwritten_is_not_known)
{
	assert_null(strstr(words_of("a", ""), " known "));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_built_in_file_has_no_error),
		cmocka_unit_test(
			a_setting_is_found_wherever_its_program_takes_it_and_not_in_look_alikes),
		cmocka_unit_test(an_environment_that_is_cut_short_is_not_known),
		cmocka_unit_test(a_process_that_has_turned_huge_pages_off_is_known_by_its_status),
		cmocka_unit_test(an_error_names_its_line_and_cause),
		cmocka_unit_test(an_environment_that_a_title_has_overwritten_is_not_known),
	};

	return cmocka_run_group_tests(tests, NULL, free_arena);
}
