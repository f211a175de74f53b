/* Parses /proc/kallsyms a line at a time, since the whole of it can be 15 MB. */
#include "stalltop/proc/kernel_symbols.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/memory.h"
#include "stalltop/proc/io.h"

/* A line is "ADDRESS TYPE NAME", and for a module goes on with a tab and "[MODULE]". */
static bool parse_function(char *line, struct kernel_symbol *symbol)
{
	char *rest;

	symbol->address = strtoull(line, &rest, 16);
	if (rest[0] != ' ' || !rest[1] || !strchr("tw", tolower((unsigned char)rest[1])) ||
	    rest[2] != ' ')
		return false;
	rest += 3;
	symbol->name = strsep(&rest, "\t\n");
	symbol->module = rest && *rest++ == '[' ? strsep(&rest, "]") : "";
	return true;
}

bool proc_read_kernel_symbols(void (*visit)(void *context, const struct kernel_symbol *symbol),
			      void *context)
{
	const int fd = io_open("/proc/kallsyms", O_RDONLY);

	if (fd < 0)
		return false;

	FILE *in = or_abort(fdopen(fd, "r"));
	struct kernel_symbol symbol;
	char *line = NULL;
	bool any = false;

	for (size_t size = 0; getline(&line, &size, in) > 0;) {
		if (!parse_function(line, &symbol))
			continue;
		/* If one address is hidden, all are. */
		if (symbol.address == 0)
			break;
		any = true;
		visit(context, &symbol);
	}
	free(line);
	fclose(in);
	return any;
}
