/* The tips of every verdict, for each kind of software and under each of its settings. */
#include <string.h>

#include "fixture.h"
#include "stalltop/base/embedded.h"

/* As the attribute has them. */
static const char *const programs[] = {
	NULL,
	"glibc",
	"musl",
	"openmp glibc",
	"jemalloc",
	"tcmalloc",
	"jvm glibc",
	"go",
	"go glibc",
	"v8 node glibc",
	"python glibc",
	"dotnet glibc",
	"postgresql glibc",
	"redis jemalloc",
	"redis jemalloc je_prefix",
	"mysql glibc",
	"memcached glibc",
	"nginx glibc",
};

/* Words that only a tip for one of `software` may have, and only while `setting` is not in force.
 */
static const struct {
	const char *words, *software, *setting;
} own_words[] = {
	{ "-XX:", "jvm", NULL },
	{ "-Xm", "jvm", NULL },
	{ "UseTransparentHugePages", "jvm", "jvm_large_pages" },
	{ "GOGC", "go", NULL },
	{ "GODEBUG", "go", NULL },
	{ "GOMAXPROCS", "go", "go_max_procs" },
	{ "GOGC=400", "go", "go_high_gogc" },
	{ "DisableExplicitGC", "jvm", "jvm_no_explicit_gc" },
	{ "semi-space-size=64", "v8", "v8_large_semi_space" },
	{ "OMP_WAIT_POLICY", "openmp", "openmp_passive" },
	{ "madvdontneed=0", "go", "go_madv_free" },
	{ "-space-size", "v8", NULL },
	{ "PYTHON", "python", NULL },
	{ "PYTHONMALLOC=malloc", "python", "python_malloc" },
	{ "PostgreSQL", "postgresql", NULL },
	{ "shared_memory_size_in_huge_pages", "postgresql", "hugetlb" },
	{ "Redis", "redis", NULL },
	{ "my.cnf", "mysql", "mysql_large_pages" },
	{ "with -L", "memcached", "memcached_large_pages" },
	{ "JE_MALLOC_CONF", "je_prefix", NULL },
	{ "CONF=thp:always", "jemalloc", "jemalloc_thp" },
	{ "dirty_decay_ms", "jemalloc", "jemalloc_no_decay" },
	{ "malloc.hugetlb=1", "glibc", "glibc_hugetlb" },
	{ "MALLOC_MMAP_MAX_", "glibc", "glibc_no_mmap" },
	{ "shmem_enabled", NULL, "shmem_thp" },
};

/* Words that no tip for any of `software` may have. */
static const struct {
	const char *software, *words[16];
} foreign_words[] = {
	{ "postgresql redis mysql memcached nginx",
	  { "madvise(", "hot data", "in the order in which", "Allocate", "hot loops", "align",
	    "Align", "the struct", "use buffers of", "condition variable", "io_uring",
	    "MAP_POPULATE", "posix_spawn", "do less" } },
	{ "jvm go v8 python dotnet",
	  { "madvise(", "BOLT", "profile-guided", "alignas", "setvbuf" } },
	/* The trials gave these no huge pages. */
	{ "postgresql redis jvm go v8", { "malloc.hugetlb" } },
};

static struct diagnosis diagnosis;

struct trial {
	const struct verdict *verdict;
	const char *software, *settings, *fault_kind, *top_syscall;
	struct value huge_share;
	bool sparse, shared;
};

static int close_all(void **state)
{
	diagnosis_release(&diagnosis);
	return fixture_close(state);
}

static bool has_any(const char *words, const char *wanted)
{
	char copy[256], all[256], one[64], *cursor = copy;

	snprintf(copy, sizeof(copy), "%s", wanted);
	snprintf(all, sizeof(all), " %s ", words ? words : "");
	while (cursor) {
		snprintf(one, sizeof(one), " %s ", strsep(&cursor, " "));
		if (strstr(all, one))
			return true;
	}
	return false;
}

static void open_with_mode(enum huge_pages mode)
{
	static struct machine machine;

	machine = zen4;
	machine.huge_pages = mode;
	fixture_open(&machine, ALL_EVENTS);
	fixture_zen4_task(7, "task", 1, 0.25, 0.8, 30);
	fixture_publish();
}

/* Explains a stalled task as if it had the trial's verdict. */
static void diagnose(const struct trial *trial)
{
	struct frame_row row = *fixture.table->rows[0].source;
	struct value figures[FIGURE_COUNT];
	const char *const attributes[ATTRIBUTE_COUNT] = {
		[ATTRIBUTE_SOFTWARE] = trial->software,
		[ATTRIBUTE_SETTINGS] = trial->settings,
		[ATTRIBUTE_FAULT_KIND] = trial->fault_kind,
		[ATTRIBUTE_TOP_SYSCALL] = trial->top_syscall,
	};

	memcpy(figures, row.counts.figures, sizeof(figures));
	figures[FIGURE_HUGE_PAGE_SHARE] = trial->huge_share;
	figures[FIGURE_RESIDENT_BYTES] = value_measured(1e9);
	figures[FIGURE_ANONYMOUS_BYTES] = value_measured(trial->shared ? 1e7 : 9e8);
	figures[FIGURE_EST_SAMPLES] = value_measured(500);
	figures[FIGURE_EST_MEMORY_SECONDS] = value_measured(0.6);
	figures[FIGURE_EST_SPARSE_SECONDS] = value_measured(trial->sparse ? 0.6 : 0);
	figures[FIGURE_EST_SPARSE_PAGES] = value_measured(8000);
	row.counts.figures = figures;
	row.counts.attributes = attributes;
	row.verdict_result.verdict = trial->verdict;
	diagnosis_release(&diagnosis);
	frame_diagnose(fixture.table->frame, &row, &diagnosis);
}

static const char *objection(const struct trial *trial, const char *tip)
{
	for (size_t i = 0; i < ARRAY_LENGTH(own_words); i++) {
		if (!strstr(tip, own_words[i].words))
			continue;
		if (own_words[i].software && !has_any(trial->software, own_words[i].software))
			return "is for other software";
		if (own_words[i].setting && has_any(trial->settings, own_words[i].setting))
			return "is in force";
	}
	for (size_t i = 0; i < ARRAY_LENGTH(foreign_words); i++)
		for (const char *const *words = foreign_words[i].words; *words; words++)
			if (strstr(tip, *words) &&
			    has_any(trial->software, foreign_words[i].software))
				return "does not fit this software";
	if (strstr(tip, " MALLOC_CONF") && has_any(trial->software, "je_prefix"))
		return "names the wrong variable";
	if (value_or_zero(trial->huge_share) > 0.5 && strstr(tip, "huge page") &&
	    !strstr(tip, "code"))
		return "is in force";
	return NULL;
}

static void check(const struct trial *trial)
{
	diagnose(trial);
	if (diagnosis.advice.count < 1 || diagnosis.advice.count > 3)
		fail_msg("%s in %s has %zu tips", trial->verdict->id, trial->software,
			 diagnosis.advice.count);
	for (size_t i = 0; i < diagnosis.advice.count; i++)
		if (objection(trial, diagnosis.advice.list[i]))
			fail_msg("%s in %s with %s: '%s' %s", trial->verdict->id, trial->software,
				 trial->settings, diagnosis.advice.list[i],
				 objection(trial, diagnosis.advice.list[i]));
}

static void check_variants(struct trial trial)
{
	static const char *const kinds[] = { "anonymous", "cow", "file", "mapping" };
	static const char *const calls[] = { "read", "futex", "sched_yield", "clone", "openat" };

	trial.huge_share = value_measured(0.9);
	check(&trial);
	trial.huge_share = value_measured(0);
	for (size_t i = 0; i < ARRAY_LENGTH(calls); i++) {
		trial.fault_kind = i < ARRAY_LENGTH(kinds) ? kinds[i] : NULL;
		trial.top_syscall = calls[i];
		trial.sparse = i == 1;
		trial.shared = i == 2;
		check(&trial);
	}
}

TEST(every_verdict_has_one_to_three_tips_and_none_is_foreign_or_in_force)
{
	const struct verdict *verdict;

	for (enum huge_pages mode = 0; mode < HUGE_PAGES_UNKNOWN; mode++) {
		open_with_mode(mode);
		for (size_t i = 0; (verdict = catalog_verdict(fixture.catalog, i)); i++)
			for (size_t j = 0; j < ARRAY_LENGTH(programs); j++) {
				struct trial trial = { verdict, programs[j], .settings = "known" };

				check_variants(trial);
				trial.settings =
					"known jvm_large_pages go_madv_free python_malloc hugetlb "
					"mysql_large_pages memcached_large_pages jemalloc_thp jemalloc_no_decay "
					"glibc_hugetlb glibc_no_mmap shmem_thp go_high_gogc "
					"jvm_no_explicit_gc v8_large_semi_space openmp_passive go_max_procs";
				check_variants(trial);
			}
		if (mode + 1 < HUGE_PAGES_UNKNOWN)
			fixture_close(NULL);
	}
}

TEST(few_lines_in_many_pages_get_the_programs_own_setting_first)
{
	static const struct {
		enum huge_pages mode;
		const char *software, *settings, *words;
	} cases[] = {
		{ HUGE_PAGES_ON_REQUEST, "glibc", NULL, "GLIBC_TUNABLES=glibc.malloc.hugetlb=1" },
		{ HUGE_PAGES_ON_REQUEST, "glibc", "glibc_hugetlb",
		  ": call madvise(MADV_HUGEPAGE)" },
		{ HUGE_PAGES_NEVER, "jvm glibc", NULL,
		  "enabled, and start it with -XX:+UseTransparent" },
		{ HUGE_PAGES_NEVER, "jvm glibc", "jvm_large_pages", "they are off" },
		{ HUGE_PAGES_ALWAYS, "postgresql glibc", NULL, "set vm.nr_hugepages" },
		{ HUGE_PAGES_NEVER, "postgresql glibc", "hugetlb_pool",
		  "did not get the reserved" },
		{ HUGE_PAGES_ON_REQUEST, "redis jemalloc", NULL, " MALLOC_CONF=thp:always" },
		{ HUGE_PAGES_ON_REQUEST, "redis jemalloc je_prefix", NULL,
		  " JE_MALLOC_CONF=thp:always" },
		{ HUGE_PAGES_ALWAYS, "redis jemalloc", "thp_disabled", "disable-thp no" },
		{ HUGE_PAGES_ON_REQUEST, "memcached glibc", NULL, "with -L" },
		{ HUGE_PAGES_ON_REQUEST, "mysql glibc", NULL, "large_pages in my.cnf" },
		{ HUGE_PAGES_ON_REQUEST, "python glibc", NULL,
		  "PYTHONMALLOC=malloc GLIBC_TUNABLES" },
		{ HUGE_PAGES_ON_REQUEST, "go", NULL, "write \"always\"" },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		if (i > 0)
			fixture_close(NULL);
		open_with_mode(cases[i].mode);
		diagnose(&(struct trial){ fixture.table->rows[0].source->verdict_result.verdict,
					  cases[i].software, cases[i].settings,
					  .huge_share = value_measured(0), .sparse = true });
		if (!strstr(diagnosis.advice.list[0], "8000 pages") ||
		    !strstr(diagnosis.advice.list[0], cases[i].words))
			fail_msg("case %zu: %s", i, diagnosis.advice.list[0]);
	}
}

TEST(a_tip_says_how_to_check_a_share_that_is_unknown)
{
	open_with_mode(HUGE_PAGES_ON_REQUEST);
	diagnose(&(struct trial){ fixture.table->rows[0].source->verdict_result.verdict, "jvm",
				  .huge_share = value_absent(QUALITY_PENDING) });
	assert_non_null(strstr(diagnosis.advice.list[0], "smaps_rollup"));
}

TEST(a_tip_on_a_jvms_heap_goes_once_it_is_followed)
{
	static const char *const cases[][2] = {
		{ "jvm_max_heap", "Raise -Xmx" },
		{ "jvm_max_heap jvm_max_heap_large", "If that is over a third" },
		{ "jvm_max_heap jvm_max_heap_huge", "set -Xms" },
		{ "jvm_max_heap jvm_max_heap_huge jvm_initial_heap", "try -Xmn" },
		{ "jvm_max_heap jvm_max_heap_huge jvm_initial_heap jvm_young_size", "the cause" },
	};
	const struct verdict *gc;

	open_with_mode(HUGE_PAGES_NEVER);
	for (size_t i = 0; strcmp((gc = catalog_verdict(fixture.catalog, i))->id, "gc") != 0;)
		i++;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		diagnose(&(struct trial){ gc, "jvm", .settings = cases[i][0] });
		assert_non_null(strstr(diagnosis.advice.list[0], cases[i][1]));
	}
}

static bool has_section(const char *path, const char *name)
{
	struct arena arena = { 0 };
	struct ini_file file;
	struct error err;
	bool found = false;

	assert_int_equal(ini_parse_embedded(&file, &arena, path, &err), 0);
	for (const struct ini_section *section = file.sections; section; section = section->next)
		found |= strcmp(section->name, name) == 0;
	arena_free(&arena);
	return found;
}

static void check_words(const char *text, const char *prefix, const char *path)
{
	char word[64];

	for (const char *at = text; (at = strstr(at, prefix)); at++)
		if (sscanf(at + strlen(prefix), "%63[a-z0-9_]", word) == 1 &&
		    at[strlen(prefix)] != ' ' && strcmp(word, "known") != 0 &&
		    !has_section(path, word))
			fail_msg("%s has no section for %s%s", path, prefix, word);
}

TEST(every_word_that_a_tip_tests_is_defined)
{
	for (const struct embedded_file *file = embedded_files; file->path; file++) {
		check_words(file->text, " settings:", SETTING_LIST_PATH);
		check_words(file->text, " software:", SOFTWARE_LIST_PATH);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(
			every_verdict_has_one_to_three_tips_and_none_is_foreign_or_in_force,
			close_all),
		cmocka_unit_test_teardown(
			few_lines_in_many_pages_get_the_programs_own_setting_first, close_all),
		cmocka_unit_test_teardown(a_tip_says_how_to_check_a_share_that_is_unknown,
					  close_all),
		cmocka_unit_test_teardown(a_tip_on_a_jvms_heap_goes_once_it_is_followed, close_all),
		cmocka_unit_test(every_word_that_a_tip_tests_is_defined),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
