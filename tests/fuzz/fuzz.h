/* The targets, and what they share. A broken invariant aborts, as a sanitizer's finding does. */
#ifndef STALLTOP_TESTS_FUZZ_H
#define STALLTOP_TESTS_FUZZ_H

#include "stalltop/base/textfile.h"
#include "stalltop/export/output.h"

struct input {
	const char *text; /* All the bytes, and then a NUL. */
	size_t size;
};

typedef void fuzz_target(struct input input);

fuzz_target fuzz_formula, fuzz_ini, fuzz_config, fuzz_cpu, fuzz_theme, fuzz_tiptoprc;
fuzz_target fuzz_perf, fuzz_cachegrind, fuzz_report, fuzz_recording;
fuzz_target fuzz_instructions, fuzz_perfmap, fuzz_elf;

#define REQUIRE(condition, detail) ((condition) ? (void)0 : fail(#condition, (detail)))

_Noreturn void fail(const char *condition, const char *detail);

void require_inert(const char *text); /* Valid UTF-8, with no controls but line feeds. */
void require_reason(const struct error *err);

/* One at a time: output goes to the stream, and capture_end() checks it. */
FILE *capture_begin(void);
void capture_end(enum output_format format);

/* A file in memory. Each call replaces what the last one wrote. */
struct scratch {
	int fd;
	char path[32];
};

struct scratch scratch_with(const void *bytes, size_t size);
struct scratch capture_save(enum output_format format); /* In place of capture_end(). */

const struct catalog *builtin_catalog(void);

/* One of several, by any number. */
struct processor some_processor(const struct catalog *catalog, size_t choice);

/* Prints the table's table in each format, and diagnoses its first rows. */
void show_table(const struct analysis *analysis, const struct query *query);

/* Evaluates every column for made-up tasks, and prints the query's table of them. */
void show_made_up_tasks(const struct catalog *catalog, const struct machine *machine,
			const struct query *query);

#endif
