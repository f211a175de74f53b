/* Finds the directories of cgroups, and reads their limits and usage. */
#include "stalltop/proc/cgroup.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/proc/file.h"
#include "stalltop/proc/io.h"
#include "stalltop/proc/task.h"

/* The controller list of the unified hierarchy is empty. */
#define UNIFIED ""

#define USUAL_MOUNT "/sys/fs/cgroup"

static const char *const hierarchies[] = { UNIFIED, "name=systemd", "cpu", "cpuacct" };

struct cgroup_mount {
	const char *root, *point;
	const char *controllers; /* UNIFIED, or the mount options of a v1 hierarchy. */
};

struct cgroup_entry {
	uint64_t id;
	char *path;
};

static bool list_has(const char *list, size_t length, const char *word)
{
	const size_t wanted = strlen(word);

	for (size_t at = 0; at < length; at += strcspn(list + at, ",:\n ") + 1)
		if (strcspn(list + at, ",:\n ") == wanted && strncmp(list + at, word, wanted) == 0)
			return true;
	return length == 0 && wanted == 0;
}

/* Lines read "ID:CONTROLLERS:PATH". Returns NULL if no hierarchy has the controller. */
static char *membership(const char *memberships, const char *controller)
{
	for (const char *line = memberships; *line; line += *line == '\n') {
		const char *end = strchrnul(line, '\n');
		const char *list = memchr(line, ':', (size_t)(end - line));
		const char *path = list ? memchr(list + 1, ':', (size_t)(end - list - 1)) : NULL;

		if (path && list_has(list + 1, (size_t)(path - list - 1), controller))
			return xasprintf("%.*s", (int)(end - path - 1), path + 1);
		line = end;
	}
	return NULL;
}

char *cgroup_path_of(const char *memberships)
{
	for (size_t i = 0; i < ARRAY_LENGTH(hierarchies); i++) {
		char *path = membership(memberships, hierarchies[i]);

		if (path && path[0] == '/' && path[1])
			return path;
		free(path);
	}
	return xstrdup("/");
}

const char *cgroup_path_in(struct arena *arena, pid_t pid, size_t max_bytes)
{
	char *memberships = task_read_all(pid, "cgroup");
	char *path = cgroup_path_of(memberships);
	const char *clean = memberships[0] ? text_clean_in(arena, path, max_bytes) : NULL;

	free(path);
	free(memberships);
	return clean;
}

/* A line is "ID PARENT DEVICE ROOT POINT ... - TYPE SOURCE OPTIONS". Both halves are escaped as in
 * fstab, so getmntent_r() parses them. /proc/self/mounts would lack the root. */
static bool parse_fields(char *text, struct mntent *fields, char *buffer, int size)
{
	FILE *in = or_abort(fmemopen(text, strlen(text), "r"));
	const bool parsed = getmntent_r(in, fields, buffer, size) != NULL;

	fclose(in);
	return parsed;
}

static void add_mount(struct cgroup_mounts *mounts, char *line)
{
	char *root = strchr(line, '/'), *type = strstr(line, " - cgroup");
	char paths_buffer[2 * PATH_MAX], type_buffer[1024];
	struct mntent paths, kind;

	if (!root || !type || !parse_fields(root, &paths, paths_buffer, sizeof(paths_buffer)) ||
	    !parse_fields(type + strlen(" - "), &kind, type_buffer, sizeof(type_buffer)))
		return;
	*ARRAY_PUSH(mounts->list, mounts->count) = (struct cgroup_mount){
		.root = arena_strdup(&mounts->arena, paths.mnt_fsname),
		.point = arena_strdup(&mounts->arena, paths.mnt_dir),
		.controllers = strcmp(kind.mnt_fsname, "cgroup2") == 0
				       ? UNIFIED
				       : arena_strdup(&mounts->arena, kind.mnt_type),
	};
}

static void read_mounts(struct cgroup_mounts *mounts)
{
	char *text = task_read_all(TASK_SELF, "mountinfo");

	for (char *rest = text; rest;)
		add_mount(mounts, strsep(&rest, "\n"));
	free(text);
	mounts->read = true;
}

void cgroup_mounts_free(struct cgroup_mounts *mounts)
{
	arena_free(&mounts->arena);
	free(mounts->list);
}

/* A container often sees only its own part of the hierarchy, mounted as if it were all. */
static char *under_mount(const char *path, const char *root, const char *mount_point)
{
	const char *rest = strcmp(root, "/") == 0 ? path : text_after(path, root);

	if (!rest || (*rest && *rest != '/') || strstr(path, "/../"))
		return NULL;
	return xasprintf("%s%s", mount_point, strcmp(rest, "/") == 0 ? "" : rest);
}

static struct cgroup_directory locate(struct cgroup_mounts *mounts, const char *hierarchy,
				      const char *path)
{
	struct cgroup_directory directory = { .unified = strcmp(hierarchy, UNIFIED) == 0 };

	if (!mounts->read)
		read_mounts(mounts);
	for (size_t i = 0; path && i < mounts->count && !directory.path; i++) {
		const struct cgroup_mount *mount = &mounts->list[i];

		if (list_has(mount->controllers, strlen(mount->controllers), hierarchy)) {
			directory.path = under_mount(path, mount->root, mount->point);
			directory.mount_length = (int)strlen(mount->point);
			directory.root = mount->root;
		}
	}
	return directory;
}

struct cgroup_directory cgroup_find_directory(struct cgroup_mounts *mounts, const char *memberships,
					      const char *controller)
{
	char *v1_path = membership(memberships, controller);
	char *path = v1_path ? v1_path : membership(memberships, UNIFIED);
	const struct cgroup_directory directory =
		locate(mounts, v1_path ? controller : UNIFIED, path);

	free(path);
	return directory;
}

struct cgroup_directory cgroup_directory_at(struct cgroup_mounts *mounts, const char *path,
					    const char *controller)
{
	const struct cgroup_directory v1 = locate(mounts, controller, path);

	return v1.path ? v1 : locate(mounts, UNIFIED, path);
}

bool cgroup_exists(const char *path)
{
	struct cgroup_mounts mounts = { 0 };
	bool found = false;

	for (size_t i = 0; i < ARRAY_LENGTH(hierarchies) && !found; i++) {
		char *directory = locate(&mounts, hierarchies[i], path).path;
		struct stat status;

		found = directory && io_stat(directory, &status) == 0 && S_ISDIR(status.st_mode);
		free(directory);
	}
	cgroup_mounts_free(&mounts);
	return found;
}

/* Under v1 each hierarchy is mounted one level down, and may have links to it. */
const char *cgroup_skip_mount_point(const char *path)
{
	const char *rest = text_after(path, USUAL_MOUNT);

	if (!rest || (*rest && *rest != '/'))
		return path;

	const char *deeper = *rest ? strchrnul(rest + 1, '/') : rest;
	char *directory = xasprintf("%.*s", (int)(deeper - path), path);
	struct stat top, below;
	const bool mounted = io_stat(USUAL_MOUNT, &top) == 0 && io_stat(directory, &below) == 0 &&
			     top.st_dev != below.st_dev;

	free(directory);
	return mounted ? deeper : rest;
}

bool cgroup_directory_ascend(struct cgroup_directory *directory)
{
	char *slash = strrchr(directory->path + directory->mount_length, '/');

	if (slash)
		*slash = '\0';
	return slash != NULL;
}

char *cgroup_directory_name(const struct cgroup_directory *directory)
{
	const char *below = directory->path + directory->mount_length;

	return xasprintf("%s%s",
			 below[0] && strcmp(directory->root, "/") == 0 ? "" : directory->root,
			 below);
}

/* Under v2 only the root lacks cgroup.type, and under v1 only the root has release_agent. */
bool cgroup_top_is_root(const struct cgroup_directory *directory)
{
	char text[8];
	const bool found =
		file_read(text, sizeof(text), "%.*s/%s", directory->mount_length, directory->path,
			  directory->unified ? "cgroup.type" : "release_agent") != -ENOENT;

	return found != directory->unified;
}

struct cpu_quota cgroup_read_cpu_quota(const struct cgroup_directory *directory)
{
	char text[64];
	char *cursor;

	/* Without a limit, v2 has "max" in place of the quota, and v1 has -1. */
	file_read(text, sizeof(text), "%s/cpu.%s", directory->path,
		  directory->unified ? "max" : "cfs_quota_us");

	const double quota = strtod(text, &cursor);

	if (quota <= 0)
		return (struct cpu_quota){ 0 };

	const double period = directory->unified
				      ? strtod(cursor, NULL)
				      : (double)file_read_integer(100000, "%s/cpu.cfs_period_us",
								  directory->path);

	return (struct cpu_quota){ period > 0 ? quota / period : 0, period };
}

static bool find_throttled_ns(const char *text, bool unified, uint64_t *throttled_ns)
{
	const uint64_t time =
		file_find_number(text, unified ? "throttled_usec" : "throttled_time", UINT64_MAX);

	*throttled_ns = unified ? 1000 * time : time;
	return time != UINT64_MAX;
}

bool cgroup_read_throttling(const struct cgroup_directory *directory,
			    struct throttling_totals *totals)
{
	char text[1024];

	file_read(text, sizeof(text), "%s/cpu.stat", directory->path);
	totals->periods = file_find_number(text, "nr_periods", UINT64_MAX);
	totals->throttled_periods = file_find_number(text, "nr_throttled", UINT64_MAX);
	return find_throttled_ns(text, directory->unified, &totals->throttled_ns) &&
	       totals->periods != UINT64_MAX && totals->throttled_periods != UINT64_MAX;
}

bool cgroup_read_local_throttling(const struct cgroup_directory *directory, uint64_t *throttled_ns)
{
	char text[256];

	file_read(text, sizeof(text), "%s/cpu.stat.local", directory->path);
	return find_throttled_ns(text, directory->unified, throttled_ns);
}

long long cgroup_read_memory_bytes(const struct cgroup_directory *directory)
{
	char text[32];
	const int length = file_read(text, sizeof(text), "%s/memory.%s", directory->path,
				     directory->unified ? "current" : "usage_in_bytes");

	if (length <= 0)
		return length < 0 ? length : -ENODATA;
	return strtoll(text, NULL, 10);
}

/* A cgroup's ID is the inode number of its directory. */
void cgroup_list_read(struct cgroup_list *list, size_t max_bytes, uint64_t now_ns)
{
	struct cgroup_mounts mounts = { 0 };
	const struct cgroup_directory top = locate(&mounts, UNIFIED, "/");
	FTS *walk = top.path ? fts_open((char *[]){ top.path, NULL },
					FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL)
			     : NULL;
	struct stat status;

	cgroup_list_clear(list);
	list->read_ns = now_ns;
	for (const FTSENT *entry; walk && (entry = fts_read(walk));)
		if (entry->fts_info == FTS_D && entry->fts_level > 0 &&
		    io_stat(entry->fts_path, &status) == 0)
			*ARRAY_PUSH(list->entries, list->count) = (struct cgroup_entry){
				status.st_ino,
				text_clean(entry->fts_path + top.mount_length, max_bytes)
			};
	if (walk)
		fts_close(walk);
	free(top.path);
	cgroup_mounts_free(&mounts);
}

void cgroup_list_clear(struct cgroup_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->entries[i].path);
	free(list->entries);
	*list = (struct cgroup_list){ 0 };
}

const char *cgroup_list_find(const struct cgroup_list *list, uint64_t id)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->entries[i].id == id)
			return list->entries[i].path;
	return NULL;
}
