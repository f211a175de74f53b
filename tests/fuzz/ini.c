/* The INI parser, and the promise that a quoted value is read back unchanged. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "stalltop/base/ini.h"

void fuzz_ini(struct input input)
{
	struct arena arena = { 0 };
	struct ini_file file;
	struct error err;
	char *quoted = ini_quote(input.text);

	if (ini_parse(&file, &arena, "input", input.text, &err) < 0)
		require_reason(&err);
	if (quoted) {
		const char *line = arena_printf(&arena, "key = %s", quoted);

		REQUIRE(ini_parse(&file, &arena, "quoted", line, &err) == 0, err.message);
		REQUIRE(strcmp(file.sections->entries->value, input.text) == 0, line);
	}
	free(quoted);
	arena_free(&arena);
}
