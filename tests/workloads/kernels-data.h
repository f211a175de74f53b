/* The data that the loops of kernels.c work on. */
#ifndef KERNELS_DATA_H
#define KERNELS_DATA_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define LINE 64
#define MULT 0x9e3779b97f4a7c15u

typedef uint64_t u64;

extern char *data;
extern size_t size; /* of `data`: a power of two */
extern u64 seed;
extern void *cursor; /* where a pointer chase has got to */
extern atomic_int lock;

/* Each lays out `size` bytes for one family of loops, and exits if it cannot. */
void set_nothing(void);
void set_words(void);
void set_doubles(void);
void set_ring(void);
void set_ring_huge(void);
void set_ring_sparse(void);
void set_indices(void);
void set_table(void);
void set_held_lock(void);

static inline u64 next_random(u64 *s)
{
	*s = *s * 6364136223846793005u + 1442695040888963407u;
	return *s >> 28;
}

static inline u64 scramble(u64 x, int rounds)
{
	for (int i = 0; i < rounds; i++)
		x = (x ^ (x >> 29)) * MULT;
	return x;
}

static inline size_t slot_of(u64 key, size_t mask)
{
	return (scramble(key * MULT, 1) >> 28) & mask;
}

#endif
