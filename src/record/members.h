/* Tables that map a structure to a JSON object. One table serves both writing and reading. */
#ifndef STALLTOP_RECORD_MEMBERS_H
#define STALLTOP_RECORD_MEMBERS_H

#include <json.h>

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

/* A table of these ends with an entry that has no key. */
struct json_member {
	const char *key;
	enum member_type type;
	size_t offset;
	size_t limit;
	const char *const *names;
	unsigned fallback;
};

/* Each makes one entry of a table. Define SUBJECT as the structure first. */
#define MEMBER(name, kind, field)                                \
	{                                                        \
		(name), MEMBER_##kind, offsetof(SUBJECT, field), \
			.limit = sizeof(((SUBJECT *)0)->field)   \
	}
#define TEXT_MEMBER(name, field, max)                                         \
	{                                                                     \
		(name), MEMBER_TEXT, offsetof(SUBJECT, field), .limit = (max) \
	}
#define CHOICE_MEMBER(name, field, list, unknown)                                            \
	{                                                                                    \
		(name), MEMBER_CHOICE, offsetof(SUBJECT, field), ARRAY_LENGTH(list), (list), \
			(unknown)                                                            \
	}

/* Returns a new object, without the members that are zero, false, NULL or unsupported. */
struct json_object *members_encode(const struct json_member *members, const void *subject);

/* Fills the zeroed `subject`, with its text cleaned. Only MEMBER_TEXT needs `arena`. Returns false
 * if a member has the wrong type or is out of range. */
bool members_decode(const struct json_member *members, struct json_object *object, void *subject,
		    struct arena *arena);

void member_put_value(struct json_object *object, const char *key, struct value value);

/* These return false or NULL if `json` has the wrong type or is out of range. A missing value is
 * valid, and reads as unsupported. Text is cleaned, and cut at `max_bytes`. */
bool member_get_value(struct json_object *json, struct value *value);
bool member_get_count(struct json_object *json, uint64_t max, uint64_t *count);
const char *member_get_text(struct json_object *json, size_t max_bytes, struct arena *arena);

/* Gets the array under `key` and its length, which is 0 if the key is missing. Returns false if it
 * is not an array, or has more than `max` items. */
bool member_get_list(struct json_object *object, const char *key, size_t max,
		     struct json_object **list, size_t *count);

/* Adds to the array under `key`, and creates that array if there is none. */
void member_append(struct json_object *object, const char *key, struct json_object *item);

#endif
