/* Maps a perf ring buffer and copies records out of it. */
#include "ring.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stalltop/perf/pmu.h"

static void start_event(struct ring *ring, int fd)
{
	const unsigned limit = ring->target.limit;

	*ARRAY_PUSH(ring->fds, ring->fd_count) = fd;
	if (!ring->attr.enable_on_exec)
		ioctl(fd, limit ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_ENABLE, limit);
}

int ring_open(struct ring *ring, const struct perf_event_attr *attr, struct ring_target target)
{
	const size_t page = (size_t)getpagesize();

	*ring = (struct ring){ *attr, target, .data_bytes = page };
	ring->layout = (struct record_layout){
		.sample_type = attr->sample_type,
		.read_format = attr->read_format,
		.branch_sample_type = attr->branch_sample_type,
		.register_mask = attr->sample_regs_user,
		.period = attr->sample_period,
		.timer = attr->type == PERF_TYPE_SOFTWARE &&
			 attr->config == PERF_COUNT_SW_TASK_CLOCK,
	};
	ring->attr.disabled = ring->attr.sample_id_all = 1;
	while (ring->data_bytes < target.bytes)
		ring->data_bytes *= 2;

	const int fd = perf_open(&ring->attr, target.tid, target.cpu, -1);

	if (fd < 0)
		return fd;
	ring->header =
		mmap(NULL, page + ring->data_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring->header == MAP_FAILED) {
		/* EPERM here is the limit on locked memory, not a denial of the task. */
		const int cause = errno == EPERM ? ENOMEM : errno;

		close(fd);
		return -cause;
	}
	ring->data = (const char *)ring->header + page;
	start_event(ring, fd);
	return 0;
}

int ring_add_thread(struct ring *ring, pid_t tid)
{
	const int fd = perf_open(&ring->attr, tid, ring->target.cpu, -1);

	if (fd < 0)
		return fd;
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fds[0]) < 0) {
		const int cause = errno;

		close(fd);
		return -cause;
	}
	start_event(ring, fd);
	return 0;
}

void ring_close(struct ring *ring)
{
	munmap(ring->header, (size_t)getpagesize() + ring->data_bytes);
	for (size_t i = 0; i < ring->fd_count; i++)
		close(ring->fds[i]);
	free(ring->fds);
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

uint64_t ring_timer_ns(const struct ring *ring)
{
	uint64_t sum = 0, count;

	for (size_t i = 0; ring->layout.timer && i < ring->fd_count; i++)
		if (read(ring->fds[i], &count, sizeof(count)) > 0)
			sum += count;
	return sum;
}
