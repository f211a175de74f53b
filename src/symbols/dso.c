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
	const struct object *a = left, *b = right;

	if (a->inode != b->inode)
		return a->inode < b->inode ? -1 : 1;
	if (a->device != b->device)
		return a->device < b->device ? -1 : 1;
	return strcmp(a->path, b->path);
}

/* Takes over `key.path`. */
static struct object *intern(struct objects *objects, struct object key)
{
	struct object **known = tfind(&key, &objects->tree, compare);

	if (known) {
		free(key.path);
		return *known;
	}

	struct object *object = xcalloc(1, sizeof(*object));

	*object = key;
	object->fd = object->root = -1;
	or_abort(tsearch(object, &objects->tree, compare));
	return object;
}

struct object *objects_get_opaque(struct objects *objects, const char *name)
{
	return intern(objects, (struct object){ .kind = OBJECT_OPAQUE, .path = xstrdup(name) });
}

struct object *objects_add_generated(struct objects *objects)
{
	return intern(objects, (struct object){ .kind = OBJECT_GENERATED,
						.inode = ++objects->serial,
						.path = xstrdup("[jit]") });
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

struct object *objects_get(struct objects *objects, const struct code_mapping *mapping)
{
	if (strcmp(mapping->path, "[vdso]") == 0)
		return objects_get_opaque(objects, mapping->path);
	if (is_anonymous(mapping->path))
		return NULL;

	char *path = xstrdup(mapping->path);
	const size_t length = strlen(path);

	if (length > strlen(DELETED) && strcmp(path + length - strlen(DELETED), DELETED) == 0)
		path[length - strlen(DELETED)] = '\0';
	return intern(objects, (struct object){ .kind = OBJECT_FILE,
						.device = mapping->device,
						.inode = mapping->inode,
						.path = path });
}

static void free_object(void *node)
{
	struct object *object = node;

	if (object->kind == OBJECT_GENERATED && object->reached)
		perfmap_free(&object->perfmap);
	guarded_close(object->fd);
	guarded_close(object->root);
	free(object->path);
	free(object);
}

void objects_free(struct objects *objects)
{
	tdestroy(objects->tree, free_object);
}

/* The path may have been given to another file since. Devices are not compared, because on btrfs
 * and overlayfs a mapping and stat() name different ones. */
static void try_file(struct object *object, int (*locate)(int, const char *), int root,
		     const char *path)
{
	struct statx status;

	if (object->fd >= 0)
		return;

	const int located = locate(root, path);

	if (located >= 0 &&
	    statx(located, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &status) == 0 &&
	    status.stx_ino == object->inode)
		object->fd = located;
	else
		guarded_close(located);
}

static void reach_file(struct object *object, const struct witness *witness)
{
	char link[96];

	guarded_close(object->root);
	object->root = guarded_root(witness->tid);
	if (object->root < 0)
		object->root = guarded_root(witness->parent);

	/* The links lead even to a deleted file. This one takes privilege, but asks no file system.
	 */
	snprintf(link, sizeof(link), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, (int)witness->tid,
		 witness->start, witness->end);
	try_file(object, guarded_locate, OWN_ROOT, link);
	try_file(object, guarded_locate_cached, object->root, object->path);
	try_file(object, guarded_locate_cached, OWN_ROOT, object->path);
	snprintf(link, sizeof(link), "/proc/%d/exe", (int)witness->tid);
	try_file(object, guarded_locate, OWN_ROOT, link);
}

void object_reach(struct object *object, const struct witness *witness)
{
	if (object->reached)
		return;
	if (object->kind == OBJECT_FILE)
		reach_file(object, witness);
	if (object->kind == OBJECT_GENERATED)
		perfmap_init(&object->perfmap, witness->pid, witness->tid);
	object->reached = object->kind != OBJECT_FILE || object->fd >= 0;
	/* Another process may lead to a file that the last search did not find. */
	if (object->loads[SYMBOL_NAME].status == SUBPROCESS_FAILED)
		object->loads[SYMBOL_NAME].status = SUBPROCESS_OK;
}

int object_open(struct object *object)
{
	try_file(object, guarded_locate, object->root, object->path);
	try_file(object, guarded_locate, OWN_ROOT, object->path);
	return file_open_located(object->fd);
}
