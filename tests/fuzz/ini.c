/* The reader of INI text, and what a dump does with the same text. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "stalltop/base/inidump.h"
#include "stalltop/base/inifile.h"

static int accept_entry(void *context, const struct inifile_entry *entry, struct error *err)
{
	(void)context, (void)entry, (void)err;
	return 0;
}

void fuzz_ini(struct input input)
{
	struct error err;

	if (inifile_parse("input", input.text, accept_entry, NULL, &err) < 0)
		require_reason(&err);
	free(inidump_ensure_heading(input.text, "theme", "mine", "palette"));
	free(inidump_without(input.text, INIFILE_OPTIONS));
	free(inidump_quote(input.text));
}
