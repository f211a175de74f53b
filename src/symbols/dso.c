/* The table of DSOs, and the search for a DSO's file in the process's mount namespace. */
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "dso_source.h"
#include "open_in_root.h"
#include "stalltop/base/memory.h"
#include "stalltop/proc/file.h"
#include "stalltop/proc/task.h"

#define DELETED " (deleted)"

static int compare(const void *left, const void *right)
{
	const struct dso *a = left, *b = right;

	if (a->inode != b->inode)
		return a->inode < b->inode ? -1 : 1;
	if (a->device != b->device)
		return a->device < b->device ? -1 : 1;
	return strcmp(a->path, b->path);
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
	dso->source->fd = dso->source->root = -1;
	or_abort(tsearch(dso, &dsos->tree, compare));
	return dso;
}

struct dso *dso_table_get_opaque(struct dso_table *dsos, const char *name)
{
	return intern(dsos, (struct dso){ .kind = DSO_OPAQUE, .path = xstrdup(name) });
}

struct dso *dso_table_add_jit(struct dso_table *dsos)
{
	return intern(
		dsos,
		(struct dso){ .kind = DSO_JIT, .inode = ++dsos->serial, .path = xstrdup("[jit]") });
}

/* Shared anonymous memory has a path too. */
static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV" };

	for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
		if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	return path[0] != '/';
}

struct dso *dso_table_get(struct dso_table *dsos, const struct mapping *mapping)
{
	if (strcmp(mapping->path, "[vdso]") == 0)
		return dso_table_get_opaque(dsos, mapping->path);
	if (is_anonymous(mapping->path))
		return NULL;

	char *path = xstrdup(mapping->path);
	const size_t length = strlen(path);

	if (length > strlen(DELETED) && strcmp(path + length - strlen(DELETED), DELETED) == 0)
		path[length - strlen(DELETED)] = '\0';
	return intern(dsos, (struct dso){ .kind = DSO_FILE,
					  .device = mapping->device,
					  .inode = mapping->inode,
					  .path = path });
}

static void free_dso(void *node)
{
	struct dso *dso = node;

	if (dso->kind == DSO_JIT && dso->source->located)
		perfmap_free(&dso->source->perfmap);
	close_if_open(dso->source->fd);
	close_if_open(dso->source->root);
	free(dso->source);
	free(dso->path);
	free(dso);
}

void dso_table_free(struct dso_table *dsos)
{
	tdestroy(dsos->tree, free_dso);
}

/* The path may have been given to another file since. Devices are not compared, because on btrfs
 * and overlayfs a mapping and stat() name different ones. */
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

static void locate_file(const struct dso *dso, const struct dso_user *user)
{
	struct dso_source *source = dso->source;

	close_if_open(source->root);
	source->root = open_task_root(user->tid);
	if (source->root < 0 && user->parent > 0)
		source->root = open_task_root(user->parent);

	/* The links lead even to a deleted file. This one takes privilege, but asks no file system.
	 */
	try_file(dso, task_open(user->tid, O_PATH, "map_files/%" PRIx64 "-%" PRIx64,
				user->mapping->start, user->mapping->end));
	if (source->fd < 0)
		try_file(dso, open_in_root_cached(source->root, dso->path));
	if (source->fd < 0)
		try_file(dso, open_in_root_cached(OWN_ROOT, dso->path));
	if (source->fd < 0)
		try_file(dso, task_open(user->tid, O_PATH, "exe"));
}

void dso_locate(struct dso *dso, const struct dso_user *user)
{
	struct dso_source *source = dso->source;

	if (source->located)
		return;
	if (dso->kind == DSO_FILE)
		locate_file(dso, user);
	if (dso->kind == DSO_JIT)
		perfmap_init(&source->perfmap, user->pid, user->tid);
	source->located = dso->kind != DSO_FILE || source->fd >= 0;
	/* Another process may lead to a file that the last search did not find. */
	if (source->loads[SYMBOL_NAME].status == SUBPROCESS_FAILED)
		source->loads[SYMBOL_NAME].status = SUBPROCESS_OK;
}

int dso_open(struct dso *dso)
{
	if (dso->source->fd < 0)
		try_file(dso, open_in_root(dso->source->root, dso->path));
	if (dso->source->fd < 0)
		try_file(dso, open_in_root(OWN_ROOT, dso->path));
	return file_open_located(dso->source->fd);
}
