/* One program for all targets, so that they share one build: fuzzer --target=NAME [FLAG]... */
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "stalltop/compat/tiptop/tiptop.h"

#define TARGET_FLAG "--target="

static const struct {
	const char *name;
	fuzz_target *run;
} targets[] = {
	{ "formula", fuzz_formula },
	{ "ini", fuzz_ini },
	{ "config", fuzz_config },
	{ "cpu", fuzz_cpu },
	{ "theme", fuzz_theme },
	{ "perf", fuzz_perf },
	{ "cachegrind", fuzz_cachegrind },
	{ "report", fuzz_report },
	{ "recording", fuzz_recording },
	{ "perfmap", fuzz_perfmap },
#ifdef HAVE_EXPAT
	{ "tiptoprc", fuzz_tiptoprc },
#endif
#ifdef HAVE_ZYDIS
	{ "instructions", fuzz_instructions },
#endif
#ifdef HAVE_LIBDW
	{ "elf", fuzz_elf },
#endif
};

static fuzz_target *chosen;

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Without a target, it lists them. libFuzzer ignores flags that have two dashes. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *flag = *argc > 1 ? (*argv)[1] : "";
	const bool named = strncmp(flag, TARGET_FLAG, strlen(TARGET_FLAG)) == 0;

	for (size_t i = 0; i < ARRAY_LENGTH(targets); i++) {
		if (!named)
			puts(targets[i].name);
		else if (strcmp(flag + strlen(TARGET_FLAG), targets[i].name) == 0)
			chosen = targets[i].run;
	}
	if (!named)
		exit(EXIT_SUCCESS);
	REQUIRE(chosen, flag);
	tiptop_register();
	setlocale(LC_CTYPE, "C.UTF-8");
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	char *text = memcpy(xcalloc(size + 1, 1), bytes, size);

	chosen((struct input){ text, size });
	free(text);
	return 0;
}
