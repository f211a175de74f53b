#include "perfmap.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "allowance.h"
#include "guarded.h"
#include "stalltop/file.h"
#include "stalltop/memory.h"
#include "stalltop/text.h"

#define MAX_GROWTH 16 /* A line of six bytes makes a range, and ranges are sorted. */

/* Of a line of /proc/PID/status that has several. */
static long last_number(const char *status, const char *key, long fallback)
{
	const char *at = file_find_value(status, key);

	for (char *end; at && *at >= '0' && *at <= '9'; at = end + strspn(end, " \t"))
		fallback = strtol(at, &end, 10);
	return fallback;
}

/* Anyone can write to /tmp, so a link or a stranger's file there says nothing of the process.
 * A secret of root's can be put there by a hard link or a mount. */
static void open_file(struct perfmap *map)
{
	struct stat status;
	char name[32];

	if (map->fd >= 0 || map->directory < 0)
		return;
	snprintf(name, sizeof(name), "perf-%d.map", (int)map->pid);
	map->fd = file_open_located(openat(map->directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC));
	if (map->fd >= 0 &&
	    (fstat(map->fd, &status) < 0 || (status.st_uid != map->uid && status.st_uid != 0) ||
	     !file_is_open_to(map->fd, map->uid))) {
		close(map->fd);
		map->fd = -1;
	}
}

void perfmap_init(struct perfmap *map, pid_t pid, pid_t tid)
{
	const int root = guarded_root(tid);
	char status[8192];

	file_read(status, sizeof(status), "/proc/%d/status", (int)tid);
	*map = (struct perfmap){
		.directory = guarded_locate(root, "/tmp"),
		.fd = -1,
		.pid = (pid_t)last_number(status, "NStgid", pid),
		.uid = (uid_t)last_number(status, "Uid", geteuid()),
	};
	guarded_close(root);
	open_file(map);
}

/* "START SIZE name", in hexadecimal. Where code was replaced, the later line wins. */
static void add_line(struct symtab *symtab, const char *line)
{
	char *after_start, *after_size;
	const uint64_t start = strtoull(line, &after_start, 16);
	const uint64_t size = strtoull(after_start, &after_size, 16);
	const char *name = after_size + strspn(after_size, " \t");

	if (after_size != after_start && name != after_size && *name)
		symtab_add(symtab, (struct range){ start, size, symtab->count, name });
}

void perfmap_refresh(struct perfmap *map)
{
	struct stat status;

	open_file(map);
	if (map->fd < 0 || fstat(map->fd, &status) < 0 || (size_t)status.st_size == map->bytes)
		return;
	map->too_large = status.st_size > (off_t)PERFMAP_MAX_MIB << 20 ||
			 !allowance_covers((uint64_t)status.st_size * MAX_GROWTH);
	if (map->too_large)
		return;
	symtab_free(&map->symtab);
	free(map->text);
	map->bytes = (size_t)status.st_size;
	map->text = xcalloc(map->bytes + 1, 1);
	if (pread(map->fd, map->text, map->bytes, 0) < 0)
		return;

	char *cursor = map->text;

	cursor += text_mark_length(cursor);
	while (cursor)
		add_line(&map->symtab, strsep(&cursor, "\r\n"));
	symtab_sort(&map->symtab);
}

void perfmap_free(struct perfmap *map)
{
	guarded_close(map->directory);
	guarded_close(map->fd);
	symtab_free(&map->symtab);
	free(map->text);
}
