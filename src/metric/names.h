/* Lists of names, which match in any letter case. */
#ifndef STALLTOP_METRIC_NAMES_H
#define STALLTOP_METRIC_NAMES_H

#include <stdint.h>

#include "stalltop/base/error.h"
#include "stalltop/base/text.h"

#define NAME_NONE SIZE_MAX

/* The names of an array of something else, in its order. Starts zeroed. */
struct name_list {
	const char **names;
	size_t count;
	size_t *slots; /* A hash table of indexes plus 1, at most half full. */
	size_t slot_count;
};

size_t name_list_add(struct name_list *list, const char *name); /* Returns its index. */
void name_list_release(const struct name_list *list);

/* Moves the last name to `index`, and the last of `array`, whose elements have `size` bytes. */
void name_list_move_last(struct name_list *list, void *array, size_t size, size_t index);

/* Each returns the first index of `name`, or NAME_NONE. Those with an `err` then fill it, calling
 * the name a `kind`. */
size_t names_index(const char *const *names, size_t count, const char *name);
size_t name_list_index(const struct name_list *list, const char *name);
size_t name_list_find(const struct name_list *list, const char *name, const char *kind,
		      struct error *err);
size_t names_find(const char *const *names, size_t count, const char *name, const char *kind,
		  struct error *err);

#endif
