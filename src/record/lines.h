/* The JSON layer of a recording: tables that map a structure to an object for both writing and
 * reading, and the three kinds of line. Keys may be added, but never changed. */
#ifndef STALLTOP_RECORD_LINES_H
#define STALLTOP_RECORD_LINES_H

#include <json.h>

#include "stalltop/record/playback.h"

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

#define PLAN_MAX_GROUPS 512
#define GROUP_IGNORED (-1)

struct json_object *line_encode_header(const struct recording_header *header);

/* Fails with -ENOTSUP unless `line` is a valid header, of a version that this program can read. */
int line_decode_header(struct json_object *line, struct recording_header *header,
		       struct error *err);

/* Returns whether samples from the two machines may share a file. */
bool recording_same_machine(const struct machine *a, const struct machine *b);

/* Widens `scope` to cover `other` too. */
void scope_widen(struct recording_scope *scope, const struct recording_scope *other);

/* Returns whether a run may append to a file. It may not if the file holds tasks or details that
 * the run does not select, which the user might then share by mistake. Only the PIDs may differ. */
bool scope_may_continue(const struct recording_scope *file, const struct recording_scope *run);

/* A recorded plan, mapped to the event sets that the reader knows. */
struct mapped_plan {
	const struct plan *plan;
	size_t recorded_count;
	int groups[PLAN_MAX_GROUPS]; /* Each recorded group's index in it, or GROUP_IGNORED. */
};

struct json_object *line_encode_plan(const struct plan *plan, const struct metrics *metrics);

/* Replaces the plan in `mapped`. Returns false, and leaves it without one, if the line is invalid.
 */
bool line_decode_plan(struct json_object *line, const struct metrics *metrics,
		      struct mapped_plan *mapped);

/* Keeps the tasks that match `filter`, and adds up the others without their names. */
struct json_object *line_encode_sample(const struct snapshot *snapshot,
				       const struct task_filter *filter, struct value stalled_cpus);

/* Returns NULL for an invalid sample, but sets `err` only if the sample exceeds a limit. */
struct snapshot *line_decode_sample(struct json_object *line, const struct mapped_plan *mapped,
				    struct error *err);

/* Reads only what a segment's summary needs. */
bool line_peek_sample(struct json_object *line, uint64_t *time_ns, struct value *stalled_cpus);

#endif
