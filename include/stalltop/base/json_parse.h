/* json-c's parser, with running out of memory told apart from bad input. */
#ifndef STALLTOP_BASE_JSON_PARSE_H
#define STALLTOP_BASE_JSON_PARSE_H

#include <json.h>

struct json_parsed {
	struct json_object *root; /* The caller releases it. NULL after an error. */
	enum json_tokener_error error;
	size_t end; /* How far it got. */
};

/* `text` must start with an object. */
struct json_parsed json_parse(const char *text, size_t length, int max_depth);

#endif
