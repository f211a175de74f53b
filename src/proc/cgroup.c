#include "stalltop/proc/cgroup.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/memory.h"

/* The controller list of the unified hierarchy is empty. */
#define UNIFIED ""

static bool list_has(const char *list, size_t length, const char *word)
{
	const size_t wanted = strlen(word);

	for (size_t at = 0; at < length; at += strcspn(list + at, ",:\n ") + 1)
		if (strcspn(list + at, ",:\n ") == wanted && strncmp(list + at, word, wanted) == 0)
			return true;
	return length == 0 && wanted == 0;
}

/* Lines read "ID:CONTROLLERS:PATH". NULL if no hierarchy has the controller. */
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
	static const char *const hierarchies[] = { UNIFIED, "name=systemd", "cpu", "cpuacct" };

	for (size_t i = 0; i < ARRAY_LENGTH(hierarchies); i++) {
		char *path = membership(memberships, hierarchies[i]);

		if (path && path[0] == '/' && path[1])
			return path;
		free(path);
	}
	return xstrdup("/");
}

/* A container often sees only its own part of the hierarchy, mounted as if it were all. */
static char *under_mount(const char *path, const char *root, const char *mount_point)
{
	const size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
	const char *rest = path + length;

	if (strncmp(path, root, length) != 0 || (*rest && *rest != '/') || strstr(path, "/../"))
		return NULL;
	return xasprintf("%s%s", mount_point, strcmp(rest, "/") == 0 ? "" : rest);
}

struct cgroup_directory cgroup_directory_of(const char *memberships, const char *controller,
					    const char *mountinfo)
{
	char *path = membership(memberships, controller);
	struct cgroup_directory directory = { .unified = !path };

	if (!path)
		path = membership(memberships, UNIFIED);

	for (const char *line = mountinfo; path && *line && !directory.path;
	     line += *line == '\n') {
		const char *end = strchrnul(line, '\n');
		const char *tail =
			memmem(line, (size_t)(end - line), " - cgroup", strlen(" - cgroup"));
		char root[1024], mount_point[1024], type[16], options[256];

		if (tail && sscanf(line, "%*s %*s %*s %1023s %1023s", root, mount_point) == 2 &&
		    sscanf(tail, " - %15s %*s %255s", type, options) == 2 &&
		    (directory.unified ? strcmp(type, "cgroup2") == 0
				       : list_has(options, strlen(options), controller))) {
			directory.path = under_mount(path, root, mount_point);
			directory.mount_length = (int)strlen(mount_point);
		}
		line = end;
	}
	free(path);
	return directory;
}

bool cgroup_directory_ascend(struct cgroup_directory *directory)
{
	char *slash = strrchr(directory->path + directory->mount_length, '/');

	if (slash)
		*slash = '\0';
	return slash != NULL;
}

int cgroup_compare_paths(const char *one, const char *other)
{
	const unsigned char *first = (const unsigned char *)one;
	const unsigned char *second = (const unsigned char *)other;

	while (*first && *first == *second)
		first++, second++;
	return (*first == '/' ? 1 : *first) - (*second == '/' ? 1 : *second);
}
