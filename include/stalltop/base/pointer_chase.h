/* Chains of dependent loads. The first word of a cache line holds the offset of the next line:
 * some prefetchers would follow a pointer. */
#ifndef STALLTOP_BASE_POINTER_CHASE_H
#define STALLTOP_BASE_POINTER_CHASE_H

#include <stdbool.h>
#include <stdint.h>

#define CHASE_LINE_BYTES 64

/* Returns memory for munmap(), or NULL with errno set. `bytes` is a whole number of pages. Unless
 * `huge_page_bytes` is 0, huge pages are asked for, and aligning to them briefly takes up to twice
 * the address space. */
char *chase_map(uint64_t bytes, uint64_t huge_page_bytes);

/* Extends a random cycle through the first `linked` bytes, which may be 0, to the first `bytes`. A
 * lap visits every cache line once. */
void chase_link_randomly(char *memory, uint64_t linked, uint64_t bytes);
void chase_link_in_order(char *memory, uint64_t bytes);

/* Makes that many loads, starting at `offset`. Returns the offset that it has reached. */
uint64_t chase_follow(const char *memory, uint64_t offset, uint64_t loads);

#endif
