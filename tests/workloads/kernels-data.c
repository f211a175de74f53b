#define _GNU_SOURCE
#include "kernels-data.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE ((size_t)2 << 20)

char *data;
size_t size;
u64 seed = 1;
void *cursor;
atomic_int lock;

static void die(const char *what)
{
	perror(what);
	exit(1);
}

static void map_data(int advice)
{
	char *p = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		       -1, 0);
	if (p == MAP_FAILED)
		die("mmap");
	data = p + (-(uintptr_t)p & (HUGE_PAGE - 1));
	(void)madvise(p, size + HUGE_PAGE, advice); /* a hint only */
}

void set_nothing(void)
{
}

void set_words(void)
{
	map_data(MADV_NOHUGEPAGE);
	for (size_t i = 0; i < size / 8; i++)
		((u64 *)data)[i] = 2 * i; /* sorted, for bsearch */
}

void set_doubles(void)
{
	map_data(MADV_NOHUGEPAGE);
	for (size_t i = 0; i < size / 8; i++)
		((double *)data)[i] = 1.0;
}

/* Node i of n. Widely spaced nodes are staggered over the cache sets. */
static void **node(size_t i, size_t n)
{
	size_t gap = size / n;
	return (void **)(data + i * gap + i * LINE % gap);
}

/* Links n nodes into one random cycle (Sattolo's shuffle). */
static void link_ring(size_t n)
{
	for (size_t i = 0; i < n; i++)
		*node(i, n) = node(i, n);
	for (size_t i = n - 1; i > 0; i--) {
		void **a = node(i, n), **b = node(next_random(&seed) % i, n);
		void *t = *a;
		*a = *b;
		*b = t;
	}
	cursor = data;
}

void set_ring(void)
{
	map_data(MADV_NOHUGEPAGE);
	link_ring(size / LINE);
}

void set_ring_huge(void)
{
	map_data(MADV_HUGEPAGE);
	link_ring(size / LINE);
}

void set_ring_sparse(void)
{
	map_data(MADV_NOHUGEPAGE);
	link_ring(64);
}

void set_indices(void)
{
	set_ring();
	for (size_t i = 0; i < size; i += LINE) {
		size_t to = (size_t)(*(char **)(data + i) - data);
		*(u64 *)(data + i) = to / 8;
	}
}

/* Open addressing, a quarter full, holding the keys 1..slots/4. */
void set_table(void)
{
	map_data(MADV_NOHUGEPAGE);
	u64 *t = (u64 *)data;
	size_t mask = size / 8 - 1;
	for (u64 key = 1; key <= (mask + 1) / 4; key++) {
		size_t i = slot_of(key, mask);
		while (t[i])
			i = (i + 1) & mask;
		t[i] = key;
	}
}

static void *hold_lock(void *unused)
{
	atomic_store(&lock, 1);
	while (atomic_load(&lock))
		pause();
	return unused;
}

void set_held_lock(void)
{
	pthread_t t;
	if ((errno = pthread_create(&t, NULL, hold_lock, NULL)))
		die("pthread_create");
	while (!atomic_load(&lock))
		usleep(1000);
}
