/* Allocation that cannot fail: running out of memory ends the program. */
#ifndef STALLTOP_BASE_MEMORY_H
#define STALLTOP_BASE_MEMORY_H

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include "stalltop/base/error.h"

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Grows `array` by one zeroed element and yields its address. Earlier addresses go stale. The
 * capacity follows from `count`, so the array must have been made by this macro alone. */
#define ARRAY_PUSH(array, count) \
	((array) = array_grow((array), (count), ELEMENT_SIZE(array)), &(array)[(count)++])

/* Through the type, since clang-tidy takes the size of a pointer element for a mistake. */
#define ELEMENT_SIZE(array) sizeof(__typeof__((array)[0])[1])

/* Says so, with any limit that is set, and exits with status 1. */
_Noreturn void out_of_memory(void);

/* For what a library allocates. Returns its argument, unless that is NULL. */
void *or_abort(void *allocation) __attribute__((returns_nonnull));

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
FILE *xopen_memstream(char **text, size_t *length) __attribute__((returns_nonnull));
void *array_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* Many small allocations with one lifetime. Starts zeroed. */
struct arena {
	struct arena_block *blocks;
};

void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull)); /* Zeroed. */
const char *arena_strdup(struct arena *arena, const char *text); /* NULL stays NULL. */
const char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
const char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
	PRINTF_LIKE(2, 0);
void arena_leave(void *allocation);   /* Does nothing: for tdestroy(). */
void arena_free(struct arena *arena); /* Leaves it ready for use. */

#endif
