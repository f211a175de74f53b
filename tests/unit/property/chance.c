#include "chance.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"

static unsigned seed; /* 0 unless a property is being tried. */
static uint64_t generator;
static struct arena texts;

static void release(void)
{
	arena_free(&texts);
	texts = (struct arena){ 0 };
	fixture_close(NULL);
}

void chance_try(void (*property)(void), unsigned seeds)
{
	for (seed = 1; seed <= seeds; seed++) {
		generator = seed;
		fixture_open(&zen4, ALL_EVENTS);
		property();
		release();
	}
	seed = 0;
}

int chance_finish(void **state __attribute__((unused)))
{
	if (seed)
		print_error("It failed with seed %u.\n", seed);
	release();
	return 0;
}

/* The high half of a linear congruential generator, with Knuth's constants for MMIX. */
static uint32_t next(void)
{
	generator = generator * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (uint32_t)(generator >> 32);
}

unsigned chance_below(unsigned limit)
{
	return (unsigned)((uint64_t)next() * limit >> 32);
}

double chance_between(double low, double high)
{
	return low + (high - low) * next() / UINT32_MAX;
}

const char *chance_text(size_t max_bytes)
{
	/* clang-format off */
	static const char *const pieces[] = {
		"\"", "\\", "\\n", ",", ";", "'", " ", "=", "+", "-", "@", "}", "#", "%s%n", "a", "B",
		"\n", "\r", "\t", "\x1b[2J", "\x7f", "\x9b",
		"\xc2\x85", "\xc2\x9b",				/* C1 controls */
		"\xe2\x80\xa8", "\xe2\x80\xae", "\xe2\x81\xa6",	/* A line break, and directions */
		"\xe6\xbc\xa2", "\xf0\x9f\x98\x80", "\xcc\x81",	/* Wide, and of no width */
		"\xe6\xbc", "\xc0\xaf", "\xed\xa0\x80",		/* Cut, overlong, a surrogate */
	};
	/* clang-format on */
	char *raw;
	size_t length;
	FILE *out = xopen_memstream(&raw, &length);

	for (unsigned left = 1 + chance_below(chance_below(8) ? 6 : max_bytes); left > 0; left--) {
		if (chance_below(4))
			fputs(CHANCE_OF(pieces), out);
		else
			fputc(1 + (int)chance_below(255), out);
	}
	fclose(out);

	char *clean = text_clean(raw, max_bytes);
	const char *kept = arena_strdup(&texts, clean);

	free(clean);
	free(raw);
	return kept;
}

struct reading chance_reading(double cpu_seconds)
{
	const double share = chance_below(2) ? 1 : chance_between(0.2, 0.9);
	const double cycles = chance_between(1e9, 4e9) * cpu_seconds * share;
	const double instructions = cycles * chance_between(0.1, 3);
	const double stalled_slots = 6 * cycles * chance_between(0.05, 0.5);
	const double misses = instructions * chance_between(0, 0.03);

	return (struct reading){
		.enabled_ns = cpu_seconds * SECOND,
		.running_ns = cpu_seconds * share * SECOND,
		.counts = { cycles, instructions, stalled_slots, misses, 2 * misses },
	};
}

struct task_sample *chance_task(pid_t pid)
{
	static const char *const names[] = { "db", "DB", "web", "" };
	static const char *const cgroups[] = { "/", "/a", "/a/b", "/c" };
	const double cpu_seconds = chance_below(2) ? chance_below(3) / 2.0 : chance_between(0, 2);
	const struct reading reading = chance_reading(cpu_seconds);
	const bool counted = cpu_seconds > 0 && chance_below(4);
	struct task_sample *task = fixture_task(pid, "", cpu_seconds, &reading, counted);

	task->name = chance_below(2) ? CHANCE_OF(names) : chance_text(NAME_MAX_BYTES);
	task->user = CHANCE_OF(names);
	task->command = chance_below(4) ? chance_text(COMMAND_MAX_BYTES) : NULL;
	task->cgroup = CHANCE_OF(cgroups);
	task->parent = (pid_t)chance_below(pid);
	task->state = "RSDZ"[chance_below(4)];
	task->nice = (int)chance_below(3) - 1;
	task->threads = 1 + chance_below(3);
	for (size_t i = 0; i < FIGURE_COUNT; i++) {
		const enum quality quality =
			chance_below(2) ? chance_below(QUALITY_UNSUPPORTED + 1) : QUALITY_MEASURED;

		if (quality > QUALITY_ESTIMATED && (i != FIGURE_CPU_SECONDS || !chance_below(3)))
			task->figures[i] = value_absent(quality);
		else if (quality <= QUALITY_ESTIMATED && i != FIGURE_CPU_SECONDS &&
			 i != FIGURE_COVERED_SECONDS)
			task->figures[i] = (struct value){ chance_below(4) / 7.0, quality };
	}
	task->figures[FIGURE_RESIDENT_BYTES] = value_measured(0x1p32 * chance_below(5));
	return task;
}

char *printed(const struct table *table, enum output_format format)
{
	char *text;
	size_t length;
	FILE *out = xopen_memstream(&text, &length);

	output_ops(format)->write_table(out, table, true);
	fclose(out);
	return text;
}
