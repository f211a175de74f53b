/* Random snapshots that are the same on every run and every C library. */
#ifndef STALLTOP_TESTS_PROPERTY_CHANCE_H
#define STALLTOP_TESTS_PROPERTY_CHANCE_H

#include "../metric/fixture.h"
#include "stalltop/export/output.h"

/* A test that must hold for seeds 1 to `seeds`, each with a new Zen 4 fixture. If it fails, the
 * seed is printed. List it with PROPERTY_TEST(). */
#define PROPERTY(name, seeds)                   \
	static void name##_once(void);          \
	TEST(name)                              \
	{                                       \
		chance_try(name##_once, seeds); \
	}                                       \
	static void name##_once(void)

#define PROPERTY_TEST(name) cmocka_unit_test_teardown(name, chance_finish)

void chance_try(void (*property)(void), unsigned seeds);
int chance_finish(void **state);

unsigned chance_below(unsigned limit);
double chance_between(double low, double high);

#define CHANCE_OF(array) ((array)[chance_below(ARRAY_LENGTH(array))])

/* Any bytes, with many that mean something to a terminal or a format, after the text_clean() that
 * all text gets on entry. It lasts until the next seed. */
const char *chance_text(size_t max_bytes);

/* Of the always-on group, which ran for some or all of that time. */
struct reading chance_reading(double cpu_seconds);

/* Adds a task to the fixture. Any figure may be absent, and many equal those of other tasks. */
struct task_sample *chance_task(pid_t pid);

/* The caller frees it. */
char *printed(const struct table *table, enum output_format format);

#endif
