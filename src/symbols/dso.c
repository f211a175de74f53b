/* The table of DSOs, and the search for a DSO's file or perf map in its process's mount
 * namespace. */
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dso_source.h"
#include "open_in_root.h"
#include "stalltop/base/open_file.h"
#include "stalltop/base/text.h"
#include "stalltop/proc/file.h"
#include "stalltop/proc/task.h"

#define DELETED " (deleted)"
#define PERF_MAP "perf-%d.map"

static int compare(const void *left, const void *right)
{
	const struct dso *a = left, *b = right;

	if (a->inode != b->inode)
		return COMPARE(a->inode, b->inode);
	return a->device != b->device ? COMPARE(a->device, b->device) : strcmp(a->path, b->path);
}

/* Takes over `key.path`. */
static struct dso *intern(struct dso_table *dsos, struct dso key)
{
	struct dso **known = tfind(&key, &dsos->tree, compare);

	if (known) {
		free(key.path);
		return *known;
	}

	struct dso *dso = xcalloc(1, sizeof(*dso));

	*dso = key;
	dso->source = xcalloc(1, sizeof(*dso->source));
	dso->source->fd = dso->source->root = dso->source->tmp = -1;
	or_abort(tsearch(dso, &dsos->tree, compare));
	return dso;
}

struct dso *dso_table_get_opaque(struct dso_table *dsos, const char *name)
{
	return intern(dsos, (struct dso){ .kind = DSO_OPAQUE, .path = xstrdup(name) });
}

/* Shared anonymous memory has a path too. */
static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV" };

	for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
		if (text_after(path, prefixes[i]))
			return true;
	return path[0] != '/';
}

static void free_dso(void *node)
{
	struct dso *dso = node;

	close_if_open(dso->source->fd);
	close_if_open(dso->source->root);
	close_if_open(dso->source->tmp);
	free(dso->source);
	free(dso->path);
	free(dso);
}

void dso_table_free(struct dso_table *dsos)
{
	tdestroy(dsos->tree, free_dso);
}

/* Keeps `located` if it is still the file that was mapped. Devices are not compared, because on
 * btrfs and overlayfs a mapping and stat() report different ones. */
static void try_file(const struct dso *dso, int located)
{
	struct statx status;

	if (located >= 0 &&
	    statx(located, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &status) == 0 &&
	    status.stx_ino == dso->inode)
		dso->source->fd = located;
	else
		close_if_open(located);
}

static void locate_file(const struct dso *dso, const struct mapping *mapping,
			const struct dso_user *user)
{
	struct dso_source *source = dso->source;

	close_if_open(source->root);
	source->root = open_task_root(user->tid);
	if (source->root < 0 && user->parent > 0)
		source->root = open_task_root(user->parent);

	/* This link leads even to a deleted file. It needs privilege, but it cannot block. */
	try_file(dso, task_open(user->tid, O_PATH, "map_files/%" PRIx64 "-%" PRIx64, mapping->start,
				mapping->end));
	if (source->fd < 0)
		try_file(dso, open_in_root_cached(source->root, dso->path));
	if (source->fd < 0)
		try_file(dso, open_in_root_cached(OWN_ROOT, dso->path));
	if (source->fd < 0)
		try_file(dso, task_open(user->tid, O_PATH, "exe"));
	/* This process may lead to a file that the last search did not find. */
	if (source->loads[SYMBOL_NAME].status == SUBPROCESS_FAILED)
		source->loads[SYMBOL_NAME].status = SUBPROCESS_OK;
}

/* Some lines of /proc/PID/status have several numbers, such as a PID for each namespace. */
static long last_number(const char *status, const char *key, long fallback)
{
	const char *at = file_find_value(status, key);

	for (char *end; at && *at >= '0' && *at <= '9'; at = end + strspn(end, " \t"))
		fallback = strtol(at, &end, 10);
	return fallback;
}

static void locate_perf_map(struct dso_source *source, const struct dso_user *user)
{
	char status[8192], name[32];

	source->root = open_task_root(user->tid);
	task_read(status, sizeof(status), user->tid, 0, "status");
	source->pid = (pid_t)last_number(status, "NStgid", user->pid);
	source->uid = (uid_t)last_number(status, "Uid", geteuid());
	source->tmp = open_in_root_cached(source->root, "/tmp");
	snprintf(name, sizeof(name), PERF_MAP, (int)source->pid);
	if (source->tmp >= 0)
		source->fd = open_in_root_cached(source->tmp, name);
}

struct dso *dso_table_get(struct dso_table *dsos, const struct mapping *mapping,
			  struct dso_user *user)
{
	if (strcmp(mapping->path, "[vdso]") == 0)
		return dso_table_get_opaque(dsos, mapping->path);
	if (is_anonymous(mapping->path)) {
		if (!user->jit) {
			user->jit = intern(dsos, (struct dso){ DSO_JIT, .inode = ++dsos->serial,
							       .path = xstrdup("[jit]") });
			locate_perf_map(user->jit->source, user);
		}
		return user->jit;
	}

	char *path = xstrdup(mapping->path);
	const size_t length = strlen(path);

	if (length > strlen(DELETED) && strcmp(path + length - strlen(DELETED), DELETED) == 0)
		path[length - strlen(DELETED)] = '\0';

	struct dso *dso = intern(
		dsos, (struct dso){ DSO_FILE, mapping->device, mapping->inode, .path = path });

	if (dso->source->fd < 0)
		locate_file(dso, mapping, user);
	return dso;
}

/* Anyone can write to /tmp, so a link or another user's file there is not the process's map. A hard
 * link or a mount can also put one of root's secret files there. */
static int open_perf_map(const struct dso_source *source)
{
	const int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
	const int tmp = open_in_root(source->root, "/tmp");
	struct stat status;
	char name[32];

	snprintf(name, sizeof(name), PERF_MAP, (int)source->pid);

	int located = openat(source->tmp, name, flags);

	if (located < 0)
		located = openat(tmp, name, flags);
	close_if_open(tmp);

	const int fd = file_open_located(located >= 0 ? located : source->fd);

	if (fd >= 0 && fstat(fd, &status) == 0 &&
	    (status.st_uid == source->uid || status.st_uid == 0) &&
	    file_is_open_to(fd, source->uid))
		return fd;
	close_if_open(fd);
	return -1;
}

int dso_open(struct dso *dso)
{
	if (dso->kind == DSO_JIT)
		return open_perf_map(dso->source);
	if (dso->source->fd < 0)
		try_file(dso, open_in_root(dso->source->root, dso->path));
	if (dso->source->fd < 0)
		try_file(dso, open_in_root(OWN_ROOT, dso->path));
	return file_open_located(dso->source->fd);
}
