/* Maps a perf ring buffer and copies records out of it. */
#include "ring.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stalltop/base/memory.h"

int ring_map(struct ring *ring, int fd, const struct perf_event_attr *attr, size_t bytes)
{
	const size_t page = (size_t)getpagesize();
	size_t data_bytes = page;

	while (data_bytes < bytes)
		data_bytes *= 2;

	void *header = mmap(NULL, page + data_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	/* EPERM here is the limit on locked memory, not a denial of the task. */
	if (header == MAP_FAILED)
		return errno == EPERM ? -ENOMEM : -errno;
	*ring = (struct ring){
		.layout = { attr->sample_type, attr->read_format, attr->branch_sample_type,
			    attr->sample_regs_user },
		.header = header,
		.data = (const char *)header + page,
		.data_bytes = data_bytes,
	};
	return 0;
}

void ring_unmap(struct ring *ring)
{
	if (ring->header)
		munmap(ring->header, (size_t)getpagesize() + ring->data_bytes);
}

/* A record that reaches the end of the buffer wraps around to its start. */
static void copy_out(const struct ring *ring, uint64_t position, void *out, size_t bytes)
{
	const size_t offset = position & (ring->data_bytes - 1);
	const size_t to_end = ring->data_bytes - offset;
	const size_t first_part = bytes < to_end ? bytes : to_end;

	memcpy(out, ring->data + offset, first_part);
	memcpy((char *)out + first_part, ring->data, bytes - first_part);
}

struct raw_record *ring_read(struct ring *ring)
{
	if (!ring->header)
		return NULL;

	const uint64_t head = __atomic_load_n(&ring->header->data_head, __ATOMIC_ACQUIRE);
	const uint64_t tail = ring->header->data_tail;
	struct perf_event_header header;

	if (tail == head)
		return NULL;
	copy_out(ring, tail, &header, sizeof(header));
	/* After an impossible size, the start of the next record is unknown. */
	if (header.size < sizeof(header) || header.size > head - tail ||
	    header.size > ring->data_bytes) {
		__atomic_store_n(&ring->header->data_tail, head, __ATOMIC_RELEASE);
		return NULL;
	}

	struct raw_record *raw = xcalloc(1, sizeof(*raw) + header.size);

	raw->layout = ring->layout;
	copy_out(ring, tail, raw->words, header.size);
	__atomic_store_n(&ring->header->data_tail, tail + header.size, __ATOMIC_RELEASE);
	return raw;
}
