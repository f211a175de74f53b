/* Finds, checks and parses the perf map of a process. */
#include "perfmap.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "open_in_root.h"
#include "stalltop/base/memory.h"
#include "stalltop/base/open_file.h"
#include "stalltop/base/textfile.h"
#include "stalltop/proc/file.h"
#include "stalltop/proc/task.h"

/* Some lines of /proc/PID/status have several numbers, such as a PID for each namespace. */
static long last_number(const char *status, const char *key, long fallback)
{
	const char *at = file_find_value(status, key);

	for (char *end; at && *at >= '0' && *at <= '9'; at = end + strspn(end, " \t"))
		fallback = strtol(at, &end, 10);
	return fallback;
}

struct perfmap_name {
	char text[32];
};

static struct perfmap_name name_of(const struct perfmap *map)
{
	struct perfmap_name name;

	snprintf(name.text, sizeof(name.text), "perf-%d.map", (int)map->pid);
	return name;
}

static int locate(const struct perfmap *map)
{
	const int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
	const int directory = open_in_root(map->root, "/tmp");
	int located = openat(map->directory, name_of(map).text, flags);

	if (located < 0)
		located = openat(directory, name_of(map).text, flags);
	close_if_open(directory);
	return located >= 0 ? located : fcntl(map->first, F_DUPFD_CLOEXEC, 0);
}

/* Anyone can write to /tmp, so a link or a stranger's file there says nothing of the process.
 * A secret of root's can be put there by a hard link or a mount. */
int perfmap_open(const struct perfmap *map)
{
	const int fd = file_open_located(locate(map));
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 &&
	    (status.st_uid == map->uid || status.st_uid == 0) && file_is_open_to(fd, map->uid))
		return fd;
	close_if_open(fd);
	return -1;
}

void perfmap_init(struct perfmap *map, pid_t pid, pid_t tid)
{
	const int root = open_task_root(tid);
	char status[8192];

	task_read(status, sizeof(status), tid, 0, "status");
	*map = (struct perfmap){
		.root = root,
		.directory = open_in_root_cached(root, "/tmp"),
		.pid = (pid_t)last_number(status, "NStgid", pid),
		.uid = (uid_t)last_number(status, "Uid", geteuid()),
	};
	map->first =
		map->directory < 0 ? -1 : open_in_root_cached(map->directory, name_of(map).text);
}

void perfmap_free(struct perfmap *map)
{
	close_if_open(map->root);
	close_if_open(map->directory);
	close_if_open(map->first);
}

/* A line is "START SIZE name", in hexadecimal. Where code was replaced, the later line wins. */
static void add_line(struct symtab *symtab, const char *line)
{
	char *after_start, *after_size;
	const uint64_t start = strtoull(line, &after_start, 16);
	const uint64_t size = strtoull(after_start, &after_size, 16);
	const char *name = after_size + strspn(after_size, " \t");

	if (after_size != after_start && name != after_size && *name)
		symtab_add(symtab, (struct symtab_entry){ start, size, symtab->count, name });
}

struct perfmap_names perfmap_read(int fd)
{
	struct stat status;
	const size_t bytes = fd >= 0 && fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
	struct perfmap_names names = { .text = xcalloc(bytes + 1, 1) };

	if (bytes > 0 && pread(fd, names.text, bytes, 0) > 0)
		for (char *cursor = names.text + textfile_find_bom(names.text, bytes).size; cursor;)
			add_line(&names.symtab, strsep(&cursor, "\r\n"));
	symtab_sort(&names.symtab);
	close_if_open(fd);
	return names;
}

void perfmap_names_free(struct perfmap_names *names)
{
	symtab_free(&names->symtab);
	free(names->text);
}
