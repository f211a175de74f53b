#include "stalltop/symbols/dso.h"

#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "open_in_root.h"
#include "stalltop/base/memory.h"
#include "stalltop/proc/file.h"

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
	dso->fd = dso->root = -1;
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

struct dso *dso_table_get(struct dso_table *dsos, const struct code_mapping *mapping)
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

	if (dso->kind == DSO_JIT && dso->located)
		perfmap_free(&dso->perfmap);
	close_if_open(dso->fd);
	close_if_open(dso->root);
	free(dso->path);
	free(dso);
}

void dso_table_free(struct dso_table *dsos)
{
	tdestroy(dsos->tree, free_dso);
}

/* The path may have been given to another file since. Devices are not compared, because on btrfs
 * and overlayfs a mapping and stat() name different ones. */
static void try_file(struct dso *dso, int (*locate)(int, const char *), int root, const char *path)
{
	struct statx status;

	if (dso->fd >= 0)
		return;

	const int located = locate(root, path);

	if (located >= 0 &&
	    statx(located, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &status) == 0 &&
	    status.stx_ino == dso->inode)
		dso->fd = located;
	else
		close_if_open(located);
}

static void locate_file(struct dso *dso, const struct dso_user *user)
{
	char link[96];

	close_if_open(dso->root);
	dso->root = open_task_root(user->tid);
	if (dso->root < 0)
		dso->root = open_task_root(user->parent);

	/* The links lead even to a deleted file. This one takes privilege, but asks no file system.
	 */
	snprintf(link, sizeof(link), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, (int)user->tid,
		 user->start, user->end);
	try_file(dso, open_in_root, OWN_ROOT, link);
	try_file(dso, open_in_root_cached, dso->root, dso->path);
	try_file(dso, open_in_root_cached, OWN_ROOT, dso->path);
	snprintf(link, sizeof(link), "/proc/%d/exe", (int)user->tid);
	try_file(dso, open_in_root, OWN_ROOT, link);
}

void dso_locate(struct dso *dso, const struct dso_user *user)
{
	if (dso->located)
		return;
	if (dso->kind == DSO_FILE)
		locate_file(dso, user);
	if (dso->kind == DSO_JIT)
		perfmap_init(&dso->perfmap, user->pid, user->tid);
	dso->located = dso->kind != DSO_FILE || dso->fd >= 0;
	/* Another process may lead to a file that the last search did not find. */
	if (dso->loads[SYMBOL_NAME].status == SUBPROCESS_FAILED)
		dso->loads[SYMBOL_NAME].status = SUBPROCESS_OK;
}

int dso_open(struct dso *dso)
{
	try_file(dso, open_in_root, dso->root, dso->path);
	try_file(dso, open_in_root, OWN_ROOT, dso->path);
	return file_open_located(dso->fd);
}
