/* Tables that map a structure to a JSON object. One table serves both writing and reading. */
#ifndef STALLTOP_RECORD_MEMBERS_H
#define STALLTOP_RECORD_MEMBERS_H

#include <json.h>
#include <stdint.h>

#include "stalltop/base/memory.h"
#include "stalltop/model/value.h"

enum member_type {
	MEMBER_FLAG,
	MEMBER_INT,
	MEMBER_UNSIGNED,
	MEMBER_U64,
	MEMBER_REAL,
	MEMBER_VALUE,
	MEMBER_LETTER,
	MEMBER_CHARS, /* An array of `limit` bytes. */
	MEMBER_TEXT,  /* A pointer to at most `limit` bytes, or NULL. */
	MEMBER_CHOICE /* An enum, with `limit` names. An unknown name is read as `fallback`. */
};

/* A list of them ends with one that has no key. */
struct json_member {
	const char *key;
	enum member_type type;
	size_t offset;
	size_t limit;
	const char *const *names;
	unsigned fallback;
};

/* For the lists, with SUBJECT defined as the structure. */
#define MEMBER(name, kind, field)                                                        \
	{                                                                                \
		.key = (name), .type = MEMBER_##kind, .offset = offsetof(SUBJECT, field) \
	}
#define TEXT_MEMBER(name, field, max)                                                   \
	{                                                                               \
		.key = (name), .type = MEMBER_TEXT, .offset = offsetof(SUBJECT, field), \
		.limit = (max)                                                          \
	}
#define CHARS_MEMBER(name, field)                                                        \
	{                                                                                \
		.key = (name), .type = MEMBER_CHARS, .offset = offsetof(SUBJECT, field), \
		.limit = sizeof(((SUBJECT *)0)->field)                                   \
	}
#define CHOICE_MEMBER(name, field, list, unknown)                                            \
	{                                                                                    \
		(name), MEMBER_CHOICE, offsetof(SUBJECT, field), ARRAY_LENGTH(list), (list), \
			(unknown)                                                            \
	}

/* Leaves out what is zero, false, NULL or unsupported. */
struct json_object *members_encode(const struct json_member *members, const void *subject);

/* `subject` starts zeroed. Text is cleaned, and MEMBER_TEXT goes to `arena`. False if something has
 * the wrong type or is out of range. */
bool members_decode(const struct json_member *members, struct json_object *object, void *subject,
		    struct arena *arena);

void member_put_value(struct json_object *object, const char *key, struct value value);
bool member_get_value(struct json_object *json, struct value *value); /* NULL is unsupported. */
bool member_get_count(struct json_object *json, uint64_t max, uint64_t *count);
const char *member_get_text(struct json_object *json, size_t max_bytes, struct arena *arena);

/* The length of the array under `key`, which may be missing. False for more than `max` items. */
bool member_get_list(struct json_object *object, const char *key, size_t max,
		     struct json_object **list, size_t *count);

/* Adds to the array under `key`, which is made if need be. */
void member_append(struct json_object *object, const char *key, struct json_object *item);

#endif
