/* What the text and the JSON both say. */
#ifndef STALLTOP_CMD_PROBE_WORDING_H
#define STALLTOP_CMD_PROBE_WORDING_H

#include "probe.h"

struct size_text {
	char text[24];
};

struct size_text size_text(uint64_t bytes); /* "1.25 MiB" */

const char *describe_pages(const struct probe *probe); /* "huge", "mixed", "small" or NULL. */
const char *why_no_gain(const struct probe *probe);    /* From huge pages. NULL if known. */

/* What a miss costs, or why that is not known. The caller frees it. */
char *describe_miss(const struct probe *probe);

#endif
