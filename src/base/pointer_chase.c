/* Lays out and follows chains of dependent loads. */
#include "stalltop/base/pointer_chase.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

char *chase_map(uint64_t bytes, uint64_t huge_page_bytes)
{
	/* Before Linux 6.7 a mapping starts on any page, and its ends get no huge ones. */
	const uint64_t alignment = huge_page_bytes > 0 && huge_page_bytes <= bytes
					   ? huge_page_bytes
					   : (uint64_t)getpagesize();
	char *start = mmap(NULL, bytes + alignment, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED)
		return NULL;

	const uint64_t skipped = -(uintptr_t)start % alignment;
	char *memory = start + skipped;

	if (skipped > 0)
		munmap(start, skipped);
	munmap(memory + bytes, alignment - skipped);
	/* A kernel that refuses has no huge pages, which a chase can do without. */
	madvise(memory, bytes, huge_page_bytes ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	return memory;
}

/* Each new line goes in after a random older one, which makes all cycles equally likely. */
void chase_link_randomly(char *memory, uint64_t linked, uint64_t bytes)
{
	const uint64_t first = linked / CHASE_LINE_BYTES;
	unsigned short seed[3] = { (unsigned short)first, (unsigned short)(first >> 16), 1 };

	for (uint64_t line = first; line < bytes / CHASE_LINE_BYTES; line++) {
		const uint64_t older = (uint64_t)(erand48(seed) * (double)line);
		uint64_t *before = (uint64_t *)(memory + older * CHASE_LINE_BYTES);

		*(uint64_t *)(memory + line * CHASE_LINE_BYTES) = *before;
		*before = line * CHASE_LINE_BYTES;
	}
}

void chase_link_in_order(char *memory, uint64_t bytes)
{
	for (uint64_t offset = 0; offset < bytes; offset += CHASE_LINE_BYTES)
		*(uint64_t *)(memory + offset) =
			offset + CHASE_LINE_BYTES < bytes ? offset + CHASE_LINE_BYTES : 0;
}

uint64_t chase_follow(const char *memory, uint64_t offset, uint64_t loads)
{
	/* Without optimisation, a trip through the stack would be timed with each load. */
	register uint64_t reached = offset;

	for (register uint64_t left = loads; left > 0; left--)
		reached = *(const volatile uint64_t *)(memory + reached);
	return reached;
}
