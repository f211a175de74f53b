/* Converts between structures and JSON objects, and checks every value that it reads. */
#include "lines.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"

/* Real figures lie well within these bounds, which keep sums, products and quotients finite. */
#define MIN_REAL 1e-30
#define MAX_REAL 1e30

/* Uses 15 digits if they read back as the same number, which is so for whole nanoseconds. */
static struct json_object *real_encode(double number)
{
	char text[32];

	snprintf(text, sizeof(text), "%.*g", DBL_DIG, number);
	if (strtod(text, NULL) != number)
		snprintf(text, sizeof(text), "%.*g", DBL_DECIMAL_DIG, number);
	return json_object_new_double_s(number, text);
}

static bool real_decode(struct json_object *json, double *number)
{
	*number = json_object_get_double(json);
	if (fabs(*number) < MIN_REAL)
		*number = 0;
	return (json_object_is_type(json, json_type_double) ||
		json_object_is_type(json, json_type_int)) &&
	       fabs(*number) <= MAX_REAL;
}

void member_append(struct json_object *object, const char *key, struct json_object *item)
{
	struct json_object *list = json_object_object_get(object, key);

	if (!list) {
		list = json_object_new_array();
		json_object_object_add(object, key, list);
	}
	json_object_array_add(list, item);
}

bool member_get_list(struct json_object *object, const char *key, size_t max,
		     struct json_object **list, size_t *count)
{
	*list = json_object_object_get(object, key);
	*count = json_object_is_type(*list, json_type_array) ? json_object_array_length(*list) : 0;
	return (!*list || json_object_is_type(*list, json_type_array)) && *count <= max;
}

void member_put_value(struct json_object *object, const char *key, struct value value)
{
	const char *quality = quality_name(value.quality);

	if (value.quality == QUALITY_MEASURED) {
		json_object_object_add(object, key, real_encode(value.number));
	} else if (value_known(value)) {
		member_append(object, key, real_encode(value.number));
		member_append(object, key, json_object_new_string(quality));
	} else if (value.quality != QUALITY_UNSUPPORTED) {
		json_object_object_add(object, key, json_object_new_string(quality));
	}
}

static bool is_word(struct json_object *json, const char *word)
{
	return word && json_object_is_type(json, json_type_string) &&
	       strcmp(json_object_get_string(json), word) == 0;
}

/* Returns the quality that `json` names, from `best` on, or else QUALITY_UNSUPPORTED. */
static enum quality quality_decode(struct json_object *json, enum quality best)
{
	while (best < QUALITY_UNSUPPORTED && !is_word(json, quality_name(best)))
		best++;
	return best;
}

bool member_get_value(struct json_object *json, struct value *value)
{
	*value = value_measured(0);
	if (!json || json_object_is_type(json, json_type_string)) {
		value->quality = quality_decode(json, QUALITY_TOO_FEW);
		return true;
	}
	if (!json_object_is_type(json, json_type_array))
		return real_decode(json, &value->number);
	value->quality = quality_decode(json_object_array_get_idx(json, 1), QUALITY_MEASURED);
	return real_decode(json_object_array_get_idx(json, 0), &value->number);
}

bool member_get_count(struct json_object *json, uint64_t max, uint64_t *count)
{
	const double real = json_object_get_double(json);

	*count = json_object_get_uint64(json);
	/* A tool such as jq may have rewritten a large one with an exponent. */
	return (json_object_is_type(json, json_type_int) ||
		(json_object_is_type(json, json_type_double) && real == floor(real))) &&
	       real >= 0 && *count <= max;
}

const char *member_get_text(struct json_object *json, size_t max_bytes, struct arena *arena)
{
	return json_object_is_type(json, json_type_string)
		       ? text_clean_in(arena, json_object_get_string(json), max_bytes)
		       : NULL;
}

static struct json_object *chars_encode(const char *raw, size_t size)
{
	char *clean = text_clean(raw, size - 1);
	struct json_object *json = *clean ? json_object_new_string(clean) : NULL;

	free(clean);
	return json;
}

static struct json_object *count_encode(uint64_t count)
{
	return count ? json_object_new_uint64(count) : NULL;
}

static struct json_object *member_encode(const struct json_member *member, const void *field)
{
	switch (member->type) {
	case MEMBER_FLAG:
		return *(const bool *)field ? json_object_new_boolean(true) : NULL;
	case MEMBER_INT:
		return *(const int *)field ? json_object_new_int(*(const int *)field) : NULL;
	case MEMBER_UNSIGNED:
		return count_encode(*(const unsigned *)field);
	case MEMBER_U64:
		return count_encode(*(const uint64_t *)field);
	case MEMBER_REAL:
		return real_encode(*(const double *)field);
	case MEMBER_LETTER:
		return *(const char *)field ? json_object_new_string_len(field, 1) : NULL;
	case MEMBER_CHARS:
		return chars_encode(field, member->limit);
	case MEMBER_TEXT:
		return *(char *const *)field ? json_object_new_string(*(char *const *)field) : NULL;
	case MEMBER_CHOICE:
		return json_object_new_string(member->names[*(const unsigned *)field]);
	default:
		return NULL;
	}
}

struct json_object *members_encode(const struct json_member *members, const void *subject)
{
	struct json_object *object = json_object_new_object();

	for (const struct json_member *member = members; member->key; member++) {
		const void *field = (const char *)subject + member->offset;
		struct json_object *json = member_encode(member, field);

		if (member->type == MEMBER_VALUE)
			member_put_value(object, member->key, *(const struct value *)field);
		else if (json)
			json_object_object_add(object, member->key, json);
	}
	return object;
}

/* Decodes MEMBER_CHARS and MEMBER_LETTER, which are held in the structure itself. */
static bool chars_decode(const struct json_member *member, struct json_object *json, char *field)
{
	if (!json_object_is_type(json, json_type_string))
		return false;

	char *text = text_clean(json_object_get_string(json), member->limit);
	const bool valid = member->type == MEMBER_LETTER || strlen(text) < member->limit;

	if (member->type == MEMBER_LETTER)
		*field = (char)(text[0] & 0x80 ? '?' : text[0]);
	else
		text_copy(field, member->limit, text);
	free(text);
	return valid;
}

static bool member_decode(const struct json_member *member, struct json_object *json, void *field,
			  struct arena *arena)
{
	uint64_t count;
	double real;

	switch (member->type) {
	case MEMBER_FLAG:
		*(bool *)field = json_object_get_boolean(json);
		return json_object_is_type(json, json_type_boolean);
	case MEMBER_INT:
		*(int *)field = json_object_get_int(json);
		return real_decode(json, &real) && real == *(int *)field;
	case MEMBER_UNSIGNED:
		*(unsigned *)field = (unsigned)json_object_get_uint64(json);
		return member_get_count(json, UINT_MAX, &count);
	case MEMBER_U64:
		return member_get_count(json, UINT64_MAX, field);
	case MEMBER_REAL:
		return real_decode(json, field);
	case MEMBER_VALUE:
		return member_get_value(json, field);
	case MEMBER_CHOICE:
		*(unsigned *)field = member->fallback;
		for (unsigned i = 0; i < member->limit; i++)
			if (is_word(json, member->names[i]))
				*(unsigned *)field = i;
		return true;
	case MEMBER_TEXT:
		*(const char **)field = member_get_text(json, member->limit, arena);
		return *(const char **)field != NULL;
	default:
		return chars_decode(member, json, field);
	}
}

bool members_decode(const struct json_member *members, struct json_object *object, void *subject,
		    struct arena *arena)
{
	if (object && !json_object_is_type(object, json_type_object))
		return false;
	for (const struct json_member *member = members; member->key; member++) {
		struct json_object *json = json_object_object_get(object, member->key);
		const bool has_default =
			member->type == MEMBER_VALUE || member->type == MEMBER_CHOICE;

		if ((json || has_default) &&
		    !member_decode(member, json, (char *)subject + member->offset, arena))
			return false;
	}
	return true;
}
