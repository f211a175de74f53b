/* Allocation that cannot fail, because running out of memory ends the program. */
#ifndef STALLTOP_BASE_MEMORY_H
#define STALLTOP_BASE_MEMORY_H

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include "stalltop/base/error.h"

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Appends a zeroed element to `array` and returns its address. The array may move. Its capacity is
 * derived from `count`, so only this macro may allocate it. */
#define ARRAY_PUSH(array, count) \
	((array) = array_grow((array), (count), ELEMENT_SIZE(array)), &(array)[(count)++])

/* Like qsort(), but an empty array may be NULL. */
#define ARRAY_SORT(array, count, compare) \
	array_sort((void *)(array), (count), ELEMENT_SIZE(array), (compare))

/* Returns -1, 0 or 1 as `a` is less than, equal to or greater than `b`. Evaluates both twice. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Not sizeof(*array), which clang-tidy takes for a mistake when the elements are pointers. */
#define ELEMENT_SIZE(array) sizeof(__typeof__((array)[0])[1])

/* Prints a message that names any memory limit, and exits with status 1. */
_Noreturn void out_of_memory(void);

/* Checks what a library has allocated: returns it, or calls out_of_memory() if it is NULL. */
void *or_abort(void *allocation) __attribute__((returns_nonnull));

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
FILE *xopen_memstream(char **text, size_t *length) __attribute__((returns_nonnull));
void *array_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));
void array_sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *));

/* Many small allocations with one lifetime. Starts zeroed. */
struct arena {
	struct arena_block *blocks;
};

void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull)); /* Zeroed. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size); /* NULL stays NULL. */
const char *arena_strdup(struct arena *arena, const char *text);       /* NULL stays NULL. */
const char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
const char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
	PRINTF_LIKE(2, 0);
void arena_leave(void *allocation);   /* Does nothing. Pass it to tdestroy(). */
void arena_free(struct arena *arena); /* Leaves the arena empty and ready for use. */

#endif
