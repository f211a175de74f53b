/* A table on a made-up machine, fed with made-up snapshots of one second each. */
#ifndef STALLTOP_TESTS_METRIC_FIXTURE_H
#define STALLTOP_TESTS_METRIC_FIXTURE_H

#include "../unit.h"
#include "stalltop/view/view.h"

#define SECOND 1000000000ULL
#define ALL_EVENTS GROUP_MAX_EVENTS

#define FIXTURE_TEST(name) cmocka_unit_test_teardown(name, fixture_close)

#define assert_near(actual, expected, wanted_quality)                                   \
	do {                                                                            \
		const struct value got = (actual);                                      \
		assert_quality(got, wanted_quality);                                    \
		assert_float_equal(got.number, (expected), (1e-4 * (expected) + 1e-9)); \
	} while (0)

#define assert_quality(value, reason) \
	assert_string_equal(quality_name((value).quality), quality_name(reason))

extern const struct machine skylake, icelake, alderlake, zen2, zen4, neoverse_v2;

extern struct fixture {
	struct catalog *catalog;
	struct metrics *metrics;
	struct plan *plan;
	struct query query;
	struct analysis *analysis;
	const struct table *table; /* The latest. */
	struct snapshot *next;	   /* The one being filled. */
} fixture;

/* The built-in data, with `replacement` in place of the file with its path, or else after them. */
struct catalog *load_with(struct embedded_file replacement, struct error *err);

/* Takes over `catalog`; NULL is the built-in one. The plan has hardware counters but no groups. */
void fixture_open_with(struct catalog *catalog, const struct machine *machine);

/* Plans the first `events` of the main set as always on, for each core type in turn. */
void fixture_open(const struct machine *machine, size_t events);
int fixture_close(void **state);

/* Adds a group that takes turns: a set's leader, and its events from `first` on. */
void fixture_plan_rest(unsigned set, size_t first);

/* Adds a task whose counters covered all of its time. It can be changed until the next is added. */
struct task_sample *fixture_task(pid_t pid, const char *name, double cpu_seconds,
				 const struct reading *readings, size_t reading_count);

/* A task on Zen 4 at 3 GHz, of whose last-level accesses half miss. */
struct task_sample *fixture_zen4_task(pid_t pid, const char *name, double cpu_seconds, double ipc,
				      double backend_share, double mpki);

const struct table *fixture_publish(void);
const struct table *fixture_requery(void); /* After a change to fixture.query. */

struct cell fixture_row_cell(const struct row *row, const struct column *column);
const struct column *fixture_column(const char *id);
struct cell fixture_cell(pid_t pid, const char *column);
struct value fixture_value(pid_t pid, const char *column);

#endif
