#include "stalltop/sampling/sampler.h"

#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#if defined(__x86_64__)
/* ax, bx, cx, dx, si, di, bp, sp, then r8 to r15: the order of asm/perf_regs.h. */
#define REGISTER_MASK 0xff00ff
#else
#define REGISTER_MASK 0
#endif

struct sampler {
	int fd;
	struct perf_event_attr attr;
	int cpu;
	int *added_fds;
	size_t added_count;
	struct perf_event_mmap_page *header;
	const char *ring;
	size_t ring_bytes; /* A power of two. */
};

/* With the sample_type below. It ends after `time_ns` or `abi` if there are no registers. */
struct sample_record {
	struct perf_event_header header;
	uint64_t ip;
	uint32_t pid, tid;
	uint64_t time_ns;
	uint64_t abi;
	uint64_t registers[SAMPLE_REGISTERS];
};

/* The other records. Each ends with a trailer, which follows a path wherever that ends. */
struct notice_record {
	struct perf_event_header header;
	union {
		struct {
			uint32_t pid, tid;
			uint64_t start, bytes, offset;
			uint32_t major, minor;
			uint64_t inode, generation;
			uint32_t protection, flags;
			char path[PATH_MAX + 32];
		} map;
		struct {
			uint32_t pid, parent, tid;
		} task;
		struct {
			uint64_t id, count;
		} lost;
	};
};

struct trailer {
	uint32_t pid, tid;
	uint64_t time_ns;
};

static int open_event(const struct sampler_options *options, struct sampler *sampler)
{
	struct perf_event_attr timer = {
		.size = sizeof(timer),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = SAMPLE_PERIOD_NS,
	};
	struct perf_event_attr *attr = options->attr ? options->attr : &timer;

	attr->disabled = 1;
	attr->exclude_kernel = attr->exclude_hv = !options->kernel_mode;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (options->registers && REGISTER_MASK) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = REGISTER_MASK;
	}
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = options->notices;
	attr->sample_id_all = options->notices;
	attr->inherit = options->inherit;
	attr->enable_on_exec = options->from_exec;
	sampler->attr = *attr;
	sampler->cpu = options->inherit ? options->cpu : -1;
	return perf_open(attr, options->tid, sampler->cpu, -1);
}

int sampler_open(struct sampler **out, const struct sampler_options *options)
{
	const size_t page = (size_t)getpagesize();
	struct sampler sampler = { .ring_bytes = page };

	*out = NULL;
	while (sampler.ring_bytes < options->room * sizeof(struct sample_record))
		sampler.ring_bytes *= 2;
	sampler.fd = open_event(options, &sampler);
	if (sampler.fd < 0)
		return sampler.fd;

	sampler.header = mmap(NULL, page + sampler.ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
			      sampler.fd, 0);
	if (sampler.header == MAP_FAILED) {
		/* EPERM here is the limit on locked memory, not a denial of the task. */
		const int cause = errno == EPERM ? ENOMEM : errno;

		close(sampler.fd);
		return -cause;
	}
	sampler.ring = (const char *)sampler.header + page;
	if (!options->from_exec)
		ioctl(sampler.fd, options->limit ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_ENABLE,
		      options->limit);
	*out = memcpy(xcalloc(1, sizeof(sampler)), &sampler, sizeof(sampler));
	return 0;
}

int sampler_add_thread(struct sampler *sampler, pid_t tid)
{
	const int fd = perf_open(&sampler->attr, tid, sampler->cpu, -1);

	if (fd < 0)
		return fd;
	*ARRAY_PUSH(sampler->added_fds, sampler->added_count) = fd;
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, sampler->fd) < 0)
		return -errno;
	if (!sampler->attr.enable_on_exec)
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	return 0;
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler)
		return;
	munmap(sampler->header, (size_t)getpagesize() + sampler->ring_bytes);
	close(sampler->fd);
	for (size_t i = 0; i < sampler->added_count; i++)
		close(sampler->added_fds[i]);
	free(sampler->added_fds);
	free(sampler);
}

static void copy_out(const struct sampler *sampler, uint64_t position, void *out, size_t bytes)
{
	const size_t offset = position & (sampler->ring_bytes - 1);
	const size_t before_end =
		bytes < sampler->ring_bytes - offset ? bytes : sampler->ring_bytes - offset;

	memcpy(out, sampler->ring + offset, before_end);
	memcpy((char *)out + before_end, sampler->ring, bytes - before_end);
}

static struct sample sample_of(const struct sample_record *record)
{
	static const unsigned char from_perf[SAMPLE_REGISTERS] = { 0, 2, 3,  1,	 7,  6,	 4,  5,
								   8, 9, 10, 11, 12, 13, 14, 15 };
	struct sample sample = {
		.pid = (pid_t)record->pid,
		.tid = (pid_t)record->tid,
		.time_ns = record->time_ns,
		.ip = record->ip,
		.kernel = (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) !=
			  PERF_RECORD_MISC_USER,
		.has_registers = record->abi == PERF_SAMPLE_REGS_ABI_64,
	};

	for (size_t i = 0; i < SAMPLE_REGISTERS; i++)
		sample.registers[i] = record->registers[from_perf[i]];
	return sample;
}

/* Returns whether the record is of interest. */
static bool decode_notice(const struct notice_record *record, struct notice *notice)
{
	switch (record->header.type) {
	case PERF_RECORD_MMAP2:
		notice->kind = NOTICE_MAP;
		notice->mapping = (struct code_mapping){
			.start = record->map.start,
			.end = record->map.start + record->map.bytes,
			.offset = record->map.offset,
			.device = makedev(record->map.major, record->map.minor),
			.inode = record->map.inode,
			.path = record->map.path,
		};
		return true;
	case PERF_RECORD_COMM:
		notice->kind = NOTICE_EXEC;
		return record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		notice->kind = record->header.type == PERF_RECORD_FORK ? NOTICE_FORK : NOTICE_EXIT;
		notice->pid = (pid_t)record->task.pid;
		notice->tid = (pid_t)record->task.tid;
		notice->parent = (pid_t)record->task.parent;
		return true;
	case PERF_RECORD_LOST:
		notice->kind = NOTICE_LOST;
		notice->lost = record->lost.count;
		return true;
	default:
		return false;
	}
}

static void pass_notice(const struct sampler *sampler, uint64_t position, size_t bytes,
			notice_handler *handler, void *context)
{
	struct notice_record record = { 0 };
	struct trailer trailer;

	if (bytes > sizeof(record) || bytes < sizeof(record.header) + sizeof(trailer))
		return;
	copy_out(sampler, position, &record, bytes - sizeof(trailer));
	copy_out(sampler, position + bytes - sizeof(trailer), &trailer, sizeof(trailer));

	struct notice notice = { .pid = (pid_t)trailer.pid,
				 .tid = (pid_t)trailer.tid,
				 .time_ns = trailer.time_ns };

	if (decode_notice(&record, &notice))
		handler(context, &notice);
}

void sampler_drain(struct sampler *sampler, sample_handler *handler, void *context)
{
	sampler_drain_all(sampler, handler, NULL, context);
}

void sampler_drain_all(struct sampler *sampler, sample_handler *on_sample,
		       notice_handler *on_notice, void *context)
{
	const uint64_t head = __atomic_load_n(&sampler->header->data_head, __ATOMIC_ACQUIRE);

	for (uint64_t tail = sampler->header->data_tail; tail < head;) {
		struct sample_record record = { 0 };

		copy_out(sampler, tail, &record.header, sizeof(record.header));
		if (record.header.size == 0)
			break;
		if (record.header.type == PERF_RECORD_SAMPLE &&
		    record.header.size <= sizeof(record)) {
			copy_out(sampler, tail, &record, record.header.size);

			const struct sample sample = sample_of(&record);

			on_sample(context, &sample);
		} else if (on_notice) {
			pass_notice(sampler, tail, record.header.size, on_notice, context);
		}
		tail += record.header.size;
	}
	__atomic_store_n(&sampler->header->data_tail, head, __ATOMIC_RELEASE);
}

static double count_of(int fd)
{
	uint64_t count = 0;

	return read(fd, &count, sizeof(count)) > 0 ? (double)count : 0;
}

double sampler_expected(const struct sampler *sampler)
{
	double count = count_of(sampler->fd);

	for (size_t i = 0; i < sampler->added_count; i++)
		count += count_of(sampler->added_fds[i]);
	return count / (double)sampler->attr.sample_period;
}
