/* Checked allocation, growing arrays and arenas. */
#include "stalltop/base/memory.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* With 0, each allocation gets its own block, so that a sanitizer can detect overruns. */
#ifndef ARENA_BLOCK_BYTES
#define ARENA_BLOCK_BYTES 8192
#endif

struct arena_block {
	struct arena_block *next;
	size_t used, size;
	alignas(max_align_t) char bytes[];
};

static void name_limit(int resource, const char *option)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
		fprintf(stderr, "; ulimit %s is %llu KiB", option,
			(unsigned long long)limit.rlim_cur / KIB);
}

_Noreturn void out_of_memory(void)
{
	fputs("stalltop: out of memory", stderr);
	name_limit(RLIMIT_AS, "-v");
	name_limit(RLIMIT_DATA, "-d");
	fputc('\n', stderr);
	_exit(EXIT_FAILURE);
}

void *or_abort(void *allocation)
{
	if (!allocation)
		out_of_memory();
	return allocation;
}

void *xcalloc(size_t count, size_t size)
{
	return or_abort(calloc(count ? count : 1, size ? size : 1));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return or_abort(reallocarray(old, count ? count : 1, size ? size : 1));
}

char *xstrdup(const char *text)
{
	return or_abort(strdup(text));
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	const int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return or_abort(length < 0 ? NULL : text);
}

FILE *xopen_memstream(char **text, size_t *length)
{
	return or_abort(open_memstream(text, length));
}

void *array_grow(void *array, size_t count, size_t size)
{
	/* The capacity is the next power of two, so the array is full only at such a count. */
	if ((count & (count - 1)) == 0)
		array = xreallocarray(array, count ? 2 * count : 1, size);
	memset((char *)array + count * size, 0, size);
	return array;
}

void array_sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count > 0)
		qsort(array, count, size, compare);
}

void *arena_alloc(struct arena *arena, size_t size)
{
	const size_t alignment = alignof(max_align_t);
	const size_t padded = (size + alignment - 1) / alignment * alignment;
	struct arena_block *block = arena->blocks;

	if (!block || block->used + padded > block->size) {
		const size_t capacity = size > ARENA_BLOCK_BYTES ? size : ARENA_BLOCK_BYTES;

		block = xcalloc(1, sizeof(*block) + capacity);
		block->size = capacity;
		block->next = arena->blocks;
		arena->blocks = block;
	}
	block->used += padded;
	return block->bytes + block->used - padded;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	return bytes ? memcpy(arena_alloc(arena, size), bytes, size) : NULL;
}

const char *arena_strdup(struct arena *arena, const char *text)
{
	return text ? arena_copy(arena, text, strlen(text) + 1) : NULL;
}

const char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
	char *text;
	const int length = vasprintf(&text, format, arguments);
	const char *kept = arena_strdup(arena, or_abort(length < 0 ? NULL : text));

	free(text);
	return kept;
}

const char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const char *text = arena_vprintf(arena, format, arguments);
	va_end(arguments);
	return text;
}

void arena_leave(void *allocation)
{
	(void)allocation;
}

void arena_free(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
}
