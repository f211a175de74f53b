#include "finding.h"

#include <stdarg.h>
#include <stdlib.h>

void finding_say(struct finding *finding, const char *format, ...)
{
	char *before = finding->detail;
	size_t length;
	FILE *out = xopen_memstream(&finding->detail, &length);
	va_list arguments;

	fputs(before ? before : "", out);
	va_start(arguments, format);
	vfprintf(out, format, arguments);
	va_end(arguments);
	fclose(out);
	free(before);
}

void finding_fix(struct finding *finding, const char *advice, const char *command)
{
	*ARRAY_PUSH(finding->fixes, finding->fix_count) =
		(struct fix){ xstrdup(advice), command ? xstrdup(command) : NULL };
}

void finding_free(struct finding *finding)
{
	for (size_t i = 0; i < finding->fix_count; i++) {
		free(finding->fixes[i].advice);
		free(finding->fixes[i].command);
	}
	free(finding->fixes);
	free(finding->detail);
}

const char *finding_status_name(enum finding_status status)
{
	static const char *const names[] = {
		[FINDING_INFO] = "info",	 [FINDING_OK] = "ok",
		[FINDING_LIMITED] = "limited",	 [FINDING_MISSING] = "missing",
		[FINDING_UNTESTED] = "untested",
	};

	return names[status];
}
