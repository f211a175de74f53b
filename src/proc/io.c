/* The system calls through which proc/ reaches the kernel. */
#include "stalltop/proc/io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/memory.h"

static int or_errno(ssize_t result)
{
	return result < 0 ? -errno : (int)result;
}

int io_open(const char *path, int flags)
{
	return or_errno(open(path, flags | O_CLOEXEC));
}

int io_stat(const char *path, struct stat *status)
{
	return or_errno(stat(path, status));
}

int io_readlink(const char *path, char *out, size_t size)
{
	const int length = or_errno(readlink(path, out, size - 1));

	out[length > 0 ? length : 0] = '\0';
	return length;
}

/* The kernel formats the whole file for the first read, so a second would double the cost. */
int io_read(const char *path, char *out, size_t size)
{
	const int fd = io_open(path, O_RDONLY);

	if (fd < 0)
		return fd;

	const int length = or_errno(read(fd, out, size));

	close(fd);
	return length;
}

char *io_read_all(const char *path)
{
	FILE *in = fopen(path, "re");
	char *text = NULL;
	size_t size = 0;
	const bool read = in && getdelim(&text, &size, '\0', in) > 0;

	if (in)
		fclose(in);
	if (read)
		return text;
	free(text);
	return xstrdup("");
}

bool io_is_readable(const char *path)
{
	return faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) == 0;
}

static int by_id(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

/* This is three times as fast as procps_pids_reap() with no item but the ID. */
pid_t *io_list_ids(const char *directory, size_t *count)
{
	DIR *stream = opendir(directory);
	pid_t *ids = NULL;
	bool ordered = true;

	*count = 0;
	if (!stream)
		return NULL;
	for (const struct dirent *entry; (entry = readdir(stream));) {
		const pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

		if (id <= 0)
			continue;
		ordered &= *count == 0 || ids[*count - 1] < id;
		*ARRAY_PUSH(ids, *count) = id;
	}
	closedir(stream);
	if (!ordered)
		qsort(ids, *count, sizeof(*ids), by_id);
	return ids;
}

void io_glob(const char *pattern, glob_t *paths)
{
	*paths = (glob_t){ 0 };
	glob(pattern, 0, NULL, paths);
}

bool io_find_cpu_clock(pid_t pid, clockid_t *clock)
{
	return clock_getcpuclockid(pid, clock) == 0;
}

bool io_read_cpu_clock(clockid_t clock, uint64_t *ns)
{
	struct timespec time = { 0 };
	const bool read = clock_gettime(clock, &time) == 0;

	*ns = timespec_to_ns(time);
	return read;
}

bool io_read_affinity(pid_t tid, cpu_set_t *cpus)
{
	return sched_getaffinity(tid, sizeof(*cpus), cpus) == 0;
}

unsigned io_count_online_cpus(void)
{
	return (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
}
