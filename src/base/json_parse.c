/* Calls json-c, and notices when it ran out of memory. */
#include "stalltop/base/json_parse.h"

#include <errno.h>
#include <stdlib.h>

#include "stalltop/base/memory.h"

#define SPARE_BYTES (64 * KIB)

struct json_parsed json_parse(const char *text, size_t length, int max_depth)
{
	struct json_tokener *tokener = or_abort(json_tokener_new_ex(max_depth));
	struct json_parsed parsed;

	errno = 0;
	parsed.root = json_tokener_parse_ex(tokener, text, (int)length);
	parsed.error = json_tokener_get_error(tokener);
	parsed.end = json_tokener_get_parse_end(tokener);
	/* When an allocation fails, json-c up to 0.17 reports success, and either stops there or
	 * leaves that part out. A trial allocation detects the second case. */
	if (errno == ENOMEM && (!parsed.root || parsed.end < length))
		out_of_memory();
	free(xreallocarray(NULL, length + SPARE_BYTES, 1));
	json_tokener_free(tokener);
	return parsed;
}
