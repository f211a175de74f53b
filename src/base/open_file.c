/* Checks on open files, and the limit on their number. */
#include "stalltop/base/open_file.h"

#include <sys/param.h>
#include <sys/resource.h>

bool file_is_open_to(int fd, uid_t user)
{
	struct stat status;

	return fstat(fd, &status) == 0 &&
	       (user == 0 || status.st_uid == user || status.st_mode & S_IROTH);
}

bool file_is_same(const struct stat *one, const struct stat *other)
{
	return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

size_t file_raise_limit(size_t wanted)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);

	const struct rlimit raised = { MIN(limit.rlim_max, wanted), limit.rlim_max };

	if (raised.rlim_cur > limit.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0)
		return raised.rlim_cur;
	return limit.rlim_cur;
}
