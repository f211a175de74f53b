/* Lists of names, which match in any letter case. */
#ifndef STALLTOP_METRIC_NAMES_H
#define STALLTOP_METRIC_NAMES_H

#include "stalltop/base/text.h"

#define NAME_NONE SIZE_MAX

/* Names the elements of a parallel array. It starts zeroed, and both live in an arena. */
struct name_list {
	const char **names;
	size_t count;
	size_t *slots; /* A hash table of indexes plus 1, at most half full. */
	size_t slot_count;
};

/* Inserts `name` into `list` at `index`, and yields the new, zeroed element of `array`. */
#define DEFINE_AT(arena, list, array, name, index)                                          \
	((array) = name_list_insert((arena), &(list), (array), ELEMENT_SIZE(array), (name), \
				    (index)),                                               \
	 &(array)[index])

/* Appends `name` to `list`, and yields the new, zeroed element of `array`. */
#define DEFINE(arena, list, array, name)                                                    \
	((array) = name_list_insert((arena), &(list), (array), ELEMENT_SIZE(array), (name), \
				    (list).count),                                          \
	 &(array)[(list).count - 1])

/* Implements the two macros. Returns the array, which may have moved. */
void *name_list_insert(struct arena *arena, struct name_list *list, void *array, size_t size,
		       const char *name, size_t index);

/* Each returns the first index of `name`, or NAME_NONE. Those that take `err` then set it to
 * "unknown KIND 'name'", with the nearest name or the choices. */
size_t names_index(const char *const *names, size_t count, const char *name);
size_t name_list_index(const struct name_list *list, const char *name);
size_t name_list_find(const struct name_list *list, const char *name, const char *kind,
		      struct error *err);
size_t names_find(const char *const *names, size_t count, const char *name, const char *kind,
		  struct error *err);

#endif
