/* Reads a process's code through /proc/PID/mem, or from its mapped files. */
#include "code.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stalltop/base/capability.h"
#include "stalltop/proc/file.h"
#include "stalltop/proc/task.h"

#define PAGE_BYTES UINT64_C(4096)

/* The process controls the path, and merely opening a device or a FIFO can have effects. */
static int open_regular(int located, const struct mapping *mapping, bool check_device)
{
	struct stat status;

	if (located < 0 || (fstat(located, &status) == 0 && status.st_ino == mapping->inode &&
			    (!check_device || status.st_dev == mapping->device)))
		return file_open_located(located);
	close(located);
	return -1;
}

static int open_mapped_file(pid_t tid, const struct mapping *mapping)
{
	const int link = task_open(tid, O_PATH, "map_files/%" PRIx64 "-%" PRIx64, mapping->start,
				   mapping->end);
	const int fd = open_regular(link, mapping, false);

	/* Following a link in map_files needs a capability, but following the path does not. */
	if (fd >= 0 || mapping->path[0] != '/')
		return fd;

	const int by_path =
		open_regular(task_open(tid, O_PATH, "root%s", mapping->path), mapping, false);

	/* A process that has exited has no root. Ours may have another file with that inode number.
	 */
	return by_path >= 0 ? by_path
			    : open_regular(task_open(TASK_SELF, O_PATH, "root%s", mapping->path),
					   mapping, true);
}

static bool fill(struct code_bytes *excerpt, int fd, uint64_t position, uint64_t address)
{
	const ssize_t length =
		pread(fd, excerpt->bytes, address + CODE_RADIUS - excerpt->start, (off_t)position);

	excerpt->length = length > 0 ? (size_t)length : 0;
	return excerpt->start + excerpt->length > address;
}

static bool read_from(struct code_reader *code, uint64_t start, uint64_t address,
		      struct code_bytes *excerpt)
{
	excerpt->start = start;
	if (code->memory_fd >= 0 && fill(excerpt, code->memory_fd, start, address))
		return true;

	const struct mapping *mapping = maps_find(code->maps, address);

	if (!mapping || !mapping->executable || !mapping->inode || start < mapping->start)
		return false;
	if (code->file_start != mapping->start) {
		if (code->file_fd >= 0)
			close(code->file_fd);
		code->file_fd = open_mapped_file(code->tid, mapping);
		code->file_start = mapping->start;
	}
	return code->file_fd >= 0 &&
	       fill(excerpt, code->file_fd, start - mapping->start + mapping->offset, address);
}

bool code_read(struct code_reader *code, uint64_t address, struct code_bytes *excerpt)
{
	if (!code->opened) {
		capability_borrow();
		code->memory_fd = task_open(code->tid, O_RDONLY, "mem");
		capability_return();
		code->file_fd = -1;
		code->file_start = 0;
		code->opened = true;
	}
	if (address < PAGE_BYTES)
		return false;
	if (read_from(code, address - CODE_RADIUS, address, excerpt))
		return true;
	/* The page before may be unmapped. */
	return address % PAGE_BYTES < CODE_RADIUS &&
	       read_from(code, address - address % PAGE_BYTES, address, excerpt);
}

void code_close(struct code_reader *code)
{
	if (code->opened && code->memory_fd >= 0)
		close(code->memory_fd);
	if (code->opened && code->file_fd >= 0)
		close(code->file_fd);
	code->opened = false;
}
